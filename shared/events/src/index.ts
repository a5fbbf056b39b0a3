export { EventRecorder, eventSettings } from './event-recorder.ts';
export { eventNameStem, fitNote, type EventSubject, type PolicyEvent } from './policy-event.ts';
export { recordResults, type Judgement } from './result-events.ts';
export { recordFailure, recordWrite } from './background-events.ts';
