# For the supervisors on the nodes. Attach it to the namespace, and make no token of it.
# It can change no spec and run nothing. Specs and mail are sealed, and a supervisor has only its own agent's key.
namespace "default" {
  variables {
    path "tenure/agents/*" {
      capabilities = ["list", "read"]
    }
    path "tenure/claims/*" {
      capabilities = ["read", "write"]
    }
    path "tenure/mail/*" {
      capabilities = ["list", "read", "write", "destroy"]
    }
  }
}
