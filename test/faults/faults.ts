import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { FORMAT, type UpdateRequest } from '@reeve/requests';
import { messageOf, pause, Slots } from '@reeve/runtime';
import type { Interference } from '../harness/api-proxy.ts';
import { configMapRef } from '../harness/objects.ts';
import { until } from '../harness/until.ts';
import { Dice } from './dice.ts';
import { NAMESPACE } from './evidence.ts';
import type { Rig } from './rig.ts';

/** Longer than a Lease lasts. */
const PAUSE_MS = [12_000, 16_000] as const;
const TROUBLE_MS = [3_000, 12_000] as const;
const REST_MS = [1_000, 6_000] as const;
const RECOVERY_MS = 180_000;

/** Does its harm, says what that was, and resolves once it has undone it. */
type Fault = (rig: Rig, dice: Dice, tell: (what: string) => void) => Promise<void>;

const ROLES = { worker: 6, reconciler: 3, admission: 4, 'nats-server': 5, reports: 2, other: 3 };

function pickProcess({ services, stack }: Rig, dice: Dice): string {
  const servers = [...stack.natsNodes.map(({ name }) => name), 'etcd', 'kube-apiserver', 'kube-controller-manager'];
  const roleOf = (name: string) => Object.keys(ROLES).find((role) => name.startsWith(role)) ?? 'other';
  const role = dice.weighted(ROLES);
  return dice.pick([...services.keys(), ...servers].sort().filter((name) => roleOf(name) === role));
}

function signal({ pids }: Rig, name: string, which: NodeJS.Signals): void {
  try {
    if (pids.has(name)) process.kill(pids.get(name)!, which);
  } catch {
    // It has just died.
  }
}

const turns = new Map<string, Slots>();

/** Two faults on one target take turns, or the end of one would undo the other. */
function inTurn<T>(target: string, harm: () => Promise<T>): Promise<T> {
  if (!turns.has(target)) turns.set(target, new Slots(1));
  return turns.get(target)!.run(harm);
}

/** An admission replica's outage lasts until it is ready again. */
async function disable(rig: Rig, name: string, killed: boolean, harm: () => Promise<unknown>): Promise<void> {
  if (!name.startsWith('admission')) return void (await harm());
  const outage = { from: Date.now(), to: Infinity, killed };
  rig.history.admissionOutages.push(outage);
  await harm();
  const isReady = async () => (await fetch(`${rig.services.get(name)}/readyz`)).ok;
  void until(name, isReady, RECOVERY_MS).then(
    () => (outage.to = Date.now()),
    () => rig.history.crashes.push(name),
  );
}

function kill(rig: Rig, name: string): Promise<void> {
  const pid = rig.pids.get(name);
  return disable(rig, name, true, () => {
    signal(rig, name, 'SIGKILL');
    return until(`${name} to be restarted`, () => (rig.pids.get(name) ?? pid) !== pid);
  });
}

/** For a while, the requests of one service or of all meet `interference`. */
function inApiProxy(what: string, interferenceBy: (dice: Dice) => Interference): Fault {
  return async ({ services, interferences }, dice, tell) => {
    const everyone = [...services.keys()].sort();
    const victims = dice.chance(0.6) ? everyone : [dice.pick(everyone)];
    const interference = interferenceBy(new Dice(String(dice.between(0, 1))));
    await inTurn('the API proxy', async () => {
      tell(`${what} for ${victims.length > 1 ? 'every service' : victims[0]}`);
      for (const name of victims) interferences.set(name, interference);
      await sleep(dice.between(...TROUBLE_MS));
      interferences.clear();
    });
  };
}

const answering = (code: number, reason: string): Fault =>
  inApiProxy(`answer ${code}`, (dice) => (request, response, forward) => {
    if (dice.chance(0.5)) return forward();
    request.resume();
    response.writeHead(code, { 'content-type': 'application/json', ...(code === 429 && { 'retry-after': '1' }) });
    response.end(
      JSON.stringify({ apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message: reason }),
    );
  });

/** A request that waits on the retry lane until `dueAt`, and then proves moot. */
function ballast(bytes: number, dueAt: number): UpdateRequest {
  const [id, now] = [randomUUID(), Date.now()];
  return {
    format: FORMAT,
    id,
    createdAt: now,
    cause: 'sync',
    policy: { kind: 'ClusterPolicy', name: 'ballast' },
    trigger: configMapRef(NAMESPACE, id),
    rules: [],
    applied: ['x'.repeat(bytes)],
    failure: { attempts: 1, dueAt, parked: false, since: now, message: 'ballast' },
  };
}

const FAULTS = {
  async kill(rig, dice, tell) {
    const name = pickProcess(rig, dice);
    await inTurn(name, () => {
      tell(`kill ${name}`);
      return kill(rig, name);
    });
  },
  async pause(rig, dice, tell) {
    const name = pickProcess(rig, dice);
    const freeze = async (): Promise<void> => {
      tell(`pause ${name}`);
      signal(rig, name, 'SIGSTOP');
      await sleep(dice.between(...PAUSE_MS));
      signal(rig, name, 'SIGCONT');
    };
    await inTurn(name, () => disable(rig, name, false, freeze));
  },
  async restartApiServer(rig, _, tell) {
    await inTurn('kube-apiserver', () => {
      tell('restart the API server');
      return kill(rig, 'kube-apiserver');
    });
    await until('the API server', () => rig.user.read(`/api/v1/namespaces/${NAMESPACE}`), RECOVERY_MS);
  },
  async cut({ apiProxy, natsProxies }, dice, tell) {
    const side = dice.pick(['NATS', 'the API server']);
    tell(`cut the connections to ${side}, five times`);
    for (let round = 0; round < 5; round++, await sleep(dice.between(100, 1_500))) {
      for (const proxy of side === 'NATS' ? natsProxies : [apiProxy]) proxy.cut();
    }
  },
  async delayNats({ natsProxies }, dice, tell) {
    const proxies = dice.chance(0.5) ? natsProxies : [dice.pick(natsProxies)];
    const delayMs = dice.pick([100, 1_200, 6_000]);
    await inTurn('the NATS proxies', async () => {
      tell(`delay ${proxies.length} of the NATS nodes by ${delayMs} ms each way`);
      for (const proxy of proxies) proxy.delayMs = delayMs;
      await sleep(dice.between(...TROUBLE_MS));
      for (const proxy of proxies) proxy.delayMs = 0;
    });
  },
  delayApi: inApiProxy('delay requests', (dice) => (_request, _response, forward) => {
    setTimeout(forward, dice.between(0, 3_000));
  }),
  loseAnswers: inApiProxy("lose the API server's answers", (dice) => (_request, response, forward) => {
    forward(() => dice.chance(0.5) && response.destroy());
  }),
  throttle: answering(429, 'TooManyRequests'),
  fail: answering(500, 'InternalError'),
  async fillStream({ store }, dice, tell) {
    const dueAt = Date.now() + dice.between(8_000, 14_000);
    let problem = '';
    for (const bytes of [256_000, 16_000, 0]) {
      try {
        while (Date.now() < dueAt) await store.publish(ballast(bytes, dueAt), 'retry');
      } catch (error) {
        problem = messageOf(error);
      }
    }
    tell(problem.includes('is full') ? 'fill the stream' : `fail to fill the stream (${problem})`);
    await sleep(Math.max(0, dueAt - Date.now()));
  },
} satisfies Record<string, Fault>;

type Weights = Partial<Record<keyof typeof FAULTS, number>>;

/** These leave every process running, so that a leak can grow. */
export const GENTLE_FAULTS: Weights = { cut: 2, delayNats: 2, delayApi: 1, loseAnswers: 1, throttle: 1, fail: 1 };
export const ALL_FAULTS: Weights = { ...GENTLE_FAULTS, kill: 8, pause: 4, restartApiServer: 1, fillStream: 1 };

/** One fault after another until the signal aborts. Resolves once the last has been undone. */
export async function inflict(
  rig: Rig,
  { dice, weights, tell }: { dice: Dice; weights: Weights; tell: (what: string) => void },
  stop: AbortSignal,
): Promise<void> {
  while ((await pause(dice.between(...REST_MS), stop), !stop.aborted)) {
    await FAULTS[dice.weighted(weights as Required<Weights>)](rig, dice, tell);
  }
}

/** Every node restarts with nothing stored. */
export function wipeNats(rig: Rig): Promise<void> {
  const { natsNodes } = rig.stack;
  const wipe = async (): Promise<void> => {
    for (const { name } of natsNodes) signal(rig, name, 'SIGSTOP');
    for (const { storeDir } of natsNodes) await rm(storeDir, { recursive: true, maxRetries: 3 });
    await Promise.all(natsNodes.map(({ name }) => kill(rig, name)));
    rig.history.wipedAt = Date.now();
  };
  return natsNodes.reduce(
    (inner, { name }) =>
      () =>
        inTurn(name, inner),
    wipe,
  )();
}
