export const NATS_USERS = [
  'admission',
  'worker',
  'reconciler',
  'reports',
  'constraints',
  'advisory',
  'console',
  'operator',
  'reader',
  'all',
] as const;
export type NatsUser = (typeof NATS_USERS)[number];

/** Allow lists, none of them empty. Whatever they leave out is denied. */
export interface SubjectPermissions {
  publish: string[];
  subscribe: string[];
}

const STREAM = 'REEVE_UR';
const REPORTS = 'REEVE_REPORTS';
const DENIALS = 'REEVE_DENIALS';
const NOTIFICATIONS = 'reeve-notifications';
const FAILURES = 'reeve-failures';
const RESULTS = 'reeve-results';
const POLICIES = 'reeve-policies';

const ANSWERS = '_INBOX.>';
const TRANSITIONS = 'reeve.transitions.>';
const TICKS = 'reeve.tick';
const ADVICE = 'reeve.advice';
const ADVICE_ANSWERS = 'reeve.advice.*';
const VIOLATIONS = 'reeve.violations';
const SCAN_REQUESTS = 'reeve.scan.request';
const SCAN_PROGRESS = 'reeve.scan.progress.*';

/** JetStream is driven by publishing to its API, so these are all subjects to publish on. */
const api = (stream: string, ...calls: string[]): string[] => calls.map((call) => `$JS.API.${call}.${stream}`);
const perConsumer = (stream: string, ...calls: string[]): string[] => api(`${stream}.>`, ...calls);
const lane = (name: string): string => `reeve.ur.*.${name}.>`;

const create = (stream: string): string[] => ['$JS.API.INFO', ...api(stream, 'STREAM.INFO', 'STREAM.CREATE')];
/** Reading a message by its sequence or subject does not consume it. */
const read = (stream: string): string[] => ['$JS.API.INFO', ...api(stream, 'STREAM.INFO', 'STREAM.MSG.GET')];
const readConsumers = [...api(STREAM, 'CONSUMER.LIST', 'CONSUMER.NAMES'), ...perConsumer(STREAM, 'CONSUMER.INFO')];
const removeMessages = api(STREAM, 'STREAM.MSG.DELETE');
const consume = (stream: string): string[] => [
  ...perConsumer(stream, 'CONSUMER.CREATE', 'CONSUMER.DURABLE.CREATE', 'CONSUMER.INFO', 'CONSUMER.MSG.NEXT'),
  // Newer servers put a domain and an account before the stream.
  `$JS.ACK.${stream}.>`,
  `$JS.ACK.*.*.${stream}.>`,
];
const sendResults = [...create(REPORTS), 'reeve.reports.>'];

/** Following a stream, or listing a bucket, takes a temporary consumer, which answers the server's flow control. */
const follow = (stream: string): string[] => [
  ...read(stream),
  ...api(stream, 'CONSUMER.CREATE'),
  ...perConsumer(stream, 'CONSUMER.CREATE', 'CONSUMER.INFO'),
  '$JS.FC.>',
];
const readBucket = (name: string): string[] => follow(`KV_${name}`);
const openBucket = (name: string): string[] => [...create(`KV_${name}`), ...readBucket(name)];
const writeBucket = (name: string): string => `$KV.${name}.>`;
const compactBucket = (name: string): string[] => api(`KV_${name}`, 'STREAM.PURGE');

const inspect = [...read(STREAM), ...readConsumers, ...[FAILURES, RESULTS].flatMap(readBucket)];
/** `nats kv ls` removes its temporary consumer, and hangs if it may not. No bucket has any other sort of consumer. */
const tidyUp = [FAILURES, RESULTS, POLICIES, NOTIFICATIONS].flatMap((name) =>
  perConsumer(`KV_${name}`, 'CONSUMER.DELETE'),
);
const retry = [lane('retry'), ...removeMessages];
const reshard = ['reeve.ur.>', ...api(STREAM, 'STREAM.UPDATE'), ...perConsumer(STREAM, 'CONSUMER.DELETE')];

function allow(publish: string[], ...subscribe: string[]): SubjectPermissions {
  return { publish: [...new Set(publish)].sort(), subscribe: [...new Set([ANSWERS, ...subscribe])] };
}

const services = {
  admission: allow([...create(STREAM), lane('live'), ...sendResults, ...create(DENIALS), 'reeve.denials']),
  worker: allow([
    ...create(STREAM),
    ...read(STREAM),
    ...consume(STREAM),
    ...sendResults,
    ...removeMessages,
    // A stranded message is published again on its own lane.
    'reeve.ur.>',
    TRANSITIONS,
    ...[FAILURES, RESULTS].flatMap((name) => [...openBucket(name), writeBucket(name)]),
  ]),
  reconciler: allow([
    ...create(STREAM),
    ...inspect,
    ...retry,
    lane('live'),
    lane('bulk'),
    TICKS,
    ...[FAILURES, RESULTS, POLICIES].flatMap((name) => [...openBucket(name), ...compactBucket(name)]),
    ...[FAILURES, POLICIES].map(writeBucket),
  ]),
  reports: allow(
    [...sendResults, ...consume(REPORTS), ...read(REPORTS), ...api(REPORTS, 'STREAM.MSG.DELETE'), SCAN_PROGRESS],
    SCAN_REQUESTS,
  ),
  constraints: allow(
    [
      ...create(DENIALS),
      ...follow(DENIALS),
      ...openBucket(NOTIFICATIONS),
      writeBucket(NOTIFICATIONS),
      ADVICE_ANSWERS,
      VIOLATIONS,
    ],
    ADVICE,
    VIOLATIONS,
  ),
  console: allow([...inspect, ...retry], TRANSITIONS, TICKS),
};

/** What each NATS user may do. This is the one source for `reeve dev` and the chart. */
export const natsPermissions: Record<NatsUser, SubjectPermissions> = {
  ...services,
  advisory: { publish: [ADVICE], subscribe: [ADVICE_ANSWERS] },
  /** `reeve requests retry` and `drop`, `reeve reshard` and `reeve scan`. */
  operator: allow([...inspect, ...retry, ...reshard, writeBucket(FAILURES), SCAN_REQUESTS], SCAN_PROGRESS),
  /** The NATS CLI, and the commands that only look. */
  reader: allow(
    [
      ...inspect,
      ...read(REPORTS),
      ...read(DENIALS),
      ...[POLICIES, NOTIFICATIONS].flatMap(readBucket),
      '$JS.API.STREAM.LIST',
      '$JS.API.STREAM.NAMES',
      ...tidyUp,
    ],
    TRANSITIONS,
    TICKS,
  ),
  /** `reeve run all`. */
  all: allow(
    Object.values(services).flatMap(({ publish }) => publish),
    ...Object.values(services).flatMap(({ subscribe }) => subscribe),
  ),
};
