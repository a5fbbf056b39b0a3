export { ExpiryQueue, type ExpiryObserver } from './expiry-queue.ts';
export { findDeletions, type Doomed, type Finding, type Search, type Trouble } from './find-deletions.ts';
export { accessesTo, describeObstacle, listedKinds, versionsByKind, type ListedKind } from './listed-kinds.ts';
export { readTimetable, recordRun } from './run-record.ts';
export { sweep, type SweepObserver } from './sweep.ts';
export { deleteRuleOf, timetableOf, type Timetable } from './timetable.ts';
export { expiryOf, TTL_LABEL, TTL_SELECTOR, TTL_VERBS, ttlProblem } from './ttl-label.ts';
