/** What an operator exports for `--cluster`. Whoever inherited it could run anything on every node. */
export const CLUSTER_ACCESS = [
  'TENURE_CLUSTER',
  'NOMAD_TOKEN',
  'NOMAD_HTTP_AUTH',
  'NOMAD_CLIENT_CERT',
  'NOMAD_CLIENT_KEY',
  // It can hold a password.
  'NOMAD_ADDR',
] as const;
