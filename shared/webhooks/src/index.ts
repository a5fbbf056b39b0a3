export { CLASSIC_KINDS, FAMILIES, isMutating, placementOf, type Family, type Placement } from './families.ts';
export { ResultFeed, type Outcome } from './results/result-feed.ts';
export { allow, deny, tryAgain, type Answer, type Endpoint, type Reviewer } from './reviews/answer.ts';
export { ResourceReview, type Rehearsal, type ReviewSources } from './reviews/resource-review.ts';
export { RoleBindings } from './reviews/role-bindings.ts';
export type { Step } from './reviews/selection.ts';
export { CHECK_PATHS, pathOf, routeOf, TTL_PATH } from './routes.ts';
