export { applyRender } from './apply.js';
export { planRender, type RenderVerdict } from './plan.js';
export type { RenderOutput, RenderPlan, RenderProblem, RenderSubject } from './types.js';
