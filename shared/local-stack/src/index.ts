export { startLocalStack } from './local-stack.ts';
export type { LocalStack, LocalStackOptions, StackEvent } from './local-stack.ts';
export type { ProcessSpec } from './processes/supervised-process.ts';
export type { ProgramName } from './programs/catalog.ts';
export { ensurePrograms } from './programs/ensure-programs.ts';
export type { NatsPermissions } from './servers/nats.ts';
export { readStackFile } from './stack-file.ts';
export type { StackFile } from './stack-file.ts';
export type { WebhookReplica } from './webhook-proxy.ts';
