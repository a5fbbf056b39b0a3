export { Bucket, type BucketFollower } from './bucket.ts';
export { Bus, BusUnavailableError, type BusOptions } from './bus.ts';
export { busSettings, connectBus } from './connect.ts';
export { ACK_WAIT_MS, QueueConsumer, type QueueMessage } from './queue-consumer.ts';
export { IncompatibleStreamError } from './provision.ts';
export { MessageTooLargeError, WorkQueue, type QueueUsage, type StoredMessage } from './work-queue.ts';
export { runFeed } from './feed.ts';
export { Outbox } from './outbox.ts';
export { Journal } from './journal.ts';
