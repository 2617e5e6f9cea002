# For whoever runs `tenure --cluster`. With it, one can run any command on the nodes.
namespace "default" {
  capabilities = ["list-jobs", "read-job", "submit-job", "alloc-exec", "alloc-node-exec"]

  variables {
    path "tenure/*" {
      capabilities = ["list", "read", "write", "destroy"]
    }
  }
}

node {
  policy = "read"
}
