import { NoReadyPodError } from '@reeve/access';
import { BusUnavailableError, IncompatibleStreamError } from '@reeve/bus';
import { FAILURES_BUCKET, STREAM, UnfinishedMoveError, type RequestInspector, type StreamState } from '@reeve/requests';
import { messageOf } from '@reeve/runtime';
import { counted, roughly } from '../../output.ts';
import { fault, warning, type Check, type Finding, type Patient } from '../check.ts';
import { readDeployments } from '../deployments.ts';

/** Bulk publishing pauses at half, so more than that is live or failing work. */
const BUSY_SHARE = 0.6;
const FULL_SHARE = 0.95;
const SLOW_LIVE_MS = 2 * 60_000;

/** A service whose count differs from the stream's refuses to start, so only its Deployment can tell. */
async function* compareShards(patient: Patient, { shards }: StreamState): AsyncGenerator<Finding> {
  for (const deployment of await readDeployments(patient)) {
    for (const { args, env } of deployment.containers) {
      const flag = /--shards[= ](\d+)/.exec(args.join(' '))?.[1];
      const wanted = flag ?? env.find(({ name }) => name === 'REEVE_SHARDS')?.value;
      if (wanted === undefined || Number(wanted) === shards) continue;
      yield fault(
        `the Deployment ${deployment.name} asks for ${wanted} shards, and the stream has ${shards}`,
        `set it back to ${shards}, or move the stream with: reeve reshard ${wanted}`,
      );
    }
  }
}

async function* judgeContents(inspector: RequestInspector, { share }: StreamState): AsyncGenerator<Finding> {
  if (share >= BUSY_SHARE) {
    yield (share >= FULL_SHARE ? fault : warning)(
      `the stream is ${Math.floor(share * 100)}% full, and a full one refuses new work`,
      "see whose work it holds (reeve requests list -A); add workers, drop what is not wanted, or raise the stream's max_bytes",
    );
  }
  const waitedMs = Date.now() - ((await inspector.oldest('live')) ?? Infinity);
  if (waitedMs > SLOW_LIVE_MS) {
    yield warning(
      `live work has been waiting for ${roughly(waitedMs)}`,
      'see the shards check, and add workers if it passes',
    );
  }
  for (const [key, { subject, error }] of await inspector.failures.entries('unreadable.*')) {
    yield warning(
      `a message on ${subject} could not be read: ${error}`,
      `read it with: reeve nats -- kv get ${FAILURES_BUCKET} ${key}; forget it with: reeve requests drop ${key}`,
    );
  }
}

function adviceOn(error: unknown, { names }: Patient): string {
  if (error instanceof UnfinishedMoveError)
    return `unless it is still running, finish it with: reeve reshard ${error.movingTo}`;
  if (error instanceof IncompatibleStreamError)
    return 'run the release of Reeve that made the stream: nothing in it is lost meanwhile';
  return `see that NATS runs (kubectl -n ${names.namespace} get pods), and a worker, which makes the stream`;
}

export const nats: Check = {
  name: 'nats',
  async *run(patient) {
    let inspector: RequestInspector | undefined;
    let stream: StreamState;
    try {
      inspector = await patient.inspector();
      stream = await inspector.stream();
    } catch (error) {
      // Connecting begins at the API server, whose refusal or silence says nothing about NATS.
      if (!inspector && !(error instanceof BusUnavailableError || error instanceof NoReadyPodError)) throw error;
      yield fault(messageOf(error), adviceOn(error, patient));
      return `cannot read the stream ${STREAM}`;
    }
    yield* judgeContents(inspector, stream);
    yield* compareShards(patient, stream);
    const { messages, shards, share } = stream;
    return `${STREAM} holds ${counted(messages, 'message')} in ${counted(shards, 'shard')}, and is ${Math.floor(share * 100)}% full`;
  },
};
