export { EventRecorder, eventSettings } from './event-recorder.ts';
export type { EventSubject, PolicyEvent } from './policy-event.ts';
export { recordResults, type Judgement } from './result-events.ts';
export { recordFailure, recordWrite } from './background-events.ts';
