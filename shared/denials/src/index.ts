export { DenialSender } from './denial-sender.ts';
export { repeatKey, type Denial, type DenialCause } from './denial.ts';
export { RecentDenials } from './recent-denials.ts';
export { DENIAL_LIFE_MS, denialJournal, DENIALS_STREAM } from './stream.ts';
