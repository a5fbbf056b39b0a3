import { once, setMaxListeners } from 'node:events';
import path from 'node:path';
import { Bus } from '@reeve/bus';
import { forShell } from '@reeve/constraints';
import { installNames } from '@reeve/install';
import { openCluster } from '@reeve/kube';
import { admitToConsole, awaitRoles, install, NATS_USERS, SERVER_PROGRAMS, startServices } from '@reeve/local-install';
import { ensurePrograms, startLocalStack, type StackEvent } from '@reeve/local-stack';
import { Lifetime } from '@reeve/runtime';
import { awaitAdvisory, switchAdvisory } from './advisory.ts';
import type { DevOptions } from './command.ts';
import { demonstrate } from './demonstration.ts';
import { applyExamples } from './examples.ts';
import { publishAccess } from './publish-access.ts';

const PROGRAMS = [...SERVER_PROGRAMS, 'kubectl'] as const;

function report(event: StackEvent): void {
  if (event.type === 'warning') console.error(event.message);
  if (event.type !== 'exited') return;
  console.error(
    `${event.name} ended (${event.error ?? event.signal ?? `code ${event.code}`}) and is being restarted: see ${event.logFile}`,
  );
}

async function bringUp(options: DevOptions, lifetime: Lifetime, signal: AbortSignal): Promise<void> {
  const { env } = process;
  const names = installNames(options);
  const stateDir = path.resolve(options.stateDir);
  const programs = await ensurePrograms(PROGRAMS, { env, signal, onProgress: (line) => console.log(line) });
  console.log('Starting etcd, kube-apiserver, kube-controller-manager and nats-server');
  const stack = await startLocalStack({ stateDir, programs, env, signal, natsUsers: NATS_USERS, onEvent: report });
  lifetime.onEnd(() => stack.stop());
  const cluster = openCluster(stack, { userAgent: 'reeve-dev' });
  lifetime.onEnd(() => cluster.close());
  const kube = cluster.kube.within({ signal });

  console.log(
    `Starting admission, the reconciler, reports, cleanup, constraints, the console and ${options.workers} worker${options.workers === 1 ? '' : 's'}`,
  );
  await install(kube, names, signal);
  await switchAdvisory(kube, names, options.advisory);
  await admitToConsole(kube, names, stack.guest.user);
  const fleet = { ...options, env, entry: process.argv[1] ?? '' };
  const urls = await startServices(stack, kube, names, fleet);
  await publishAccess(kube, names, stack, urls);
  await awaitRoles(kube, names, fleet, signal);
  if (options.advisory) await awaitAdvisory(kube, names, signal);

  const url = stack.natsUrl('admin');
  let hint = 'get clusterpolicies';
  if (!options.empty) {
    const policies = await applyExamples(kube, names, signal);
    console.log(`Applied the examples, as every start without --empty does: ${policies.join(', ')}`);
    const bus = new Bus({ url, name: 'reeve-dev', log: { info: () => undefined, warn: () => undefined } });
    lifetime.onEnd(() => bus.close());
    hint = `get networkpolicies,resourcequotas,secrets -n ${await demonstrate(kube, bus, policies, signal)}`;
  }
  await stack.publish({ nats: { url }, console: urls.console });
  console.log(`
Reeve is ready. This link opens the console, signed in:

  ${urls.console}/#token=${stack.guest.token}

In another terminal:

  export KUBECONFIG=${forShell(stack.kubeconfig)}
  ${forShell(programs.kubectl)} ${hint}

To look into NATS with its CLI, read-only (or: reeve nats -- stream subjects REEVE_UR):

  export NATS_URL=${forShell(stack.natsUrl('reader'))}
  nats stream subjects REEVE_UR

Logs and stack.json are in ${stateDir}. Ctrl-C stops everything.
`);
}

/** Runs the stack until a signal comes. */
export async function runDev(options: DevOptions): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  // Under npm, one Ctrl-C arrives twice, so a second signal must change nothing.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopping.abort());
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  const lifetime = new Lifetime();
  try {
    await bringUp(options, lifetime, signal);
    if (!signal.aborted) await once(signal, 'abort');
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    if (signal.aborted) console.log('Stopping');
    stopping.abort();
    await lifetime.end();
  }
}
