export { EventRecorder, eventSettings } from './event-recorder.ts';
export type { EventSubject, PolicyEvent } from './policy-event.ts';
