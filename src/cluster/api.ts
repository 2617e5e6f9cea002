// The entry of a bundle that one machine never loads. Elsewhere, reach it through `loadBundle`.
export { asResult } from '../base/result.js';
export { ClusterFleet } from './live/fleet.js';
export { runOnNode } from './node/main.js';
export { route } from './route.js';
