import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@reeve/runtime';
import { until } from '../harness/until.ts';
import { check, type Verdict } from './checker.ts';
import { Dice } from './dice.ts';
import { ALL_FAULTS, GENTLE_FAULTS, inflict, wipeNats } from './faults.ts';
import { observe } from './observe.ts';
import { setUpPolicies } from './policies.ts';
import type { Rig } from './rig.ts';
import { SABOTAGE } from './sabotage.ts';
import { soakServices } from './soak.ts';
import { runWorkload, workInPeace } from './workload.ts';

export interface Trial {
  seed: number;
  minutes: number;
  /** How long Reeve has to put things right, once the faults have ended. */
  settleSeconds: number;
  wipe: boolean;
  soak: boolean;
  sabotage?: string;
}

async function settledVerdict({ user, stack, logsDir, history }: Rig, seconds: number): Promise<Verdict> {
  for (const deadline = Date.now() + seconds * 1000; ; await sleep(3_000)) {
    const verdict = await observe(user, stack.natsUrl('admin'), logsDir).then(
      (present) => check(history, present),
      (error: unknown) => ({ violations: [`the cluster cannot be read: ${messageOf(error)}`], losses: {} }),
    );
    if (verdict.violations.length === 0 || Date.now() > deadline) return verdict;
  }
}

/** Runs the workload under faults, two at a time, and then waits for the checker to be satisfied. */
export async function runTrial(rig: Rig, trial: Trial, tell: (what: string) => void): Promise<Verdict> {
  const { seed, minutes, soak, sabotage } = trial;
  await setUpPolicies(rig.kube);
  tell('the workload begins');
  const stop = AbortSignal.timeout(minutes * 60_000);
  setMaxListeners(0, stop);
  const weights = soak ? GENTLE_FAULTS : ALL_FAULTS;
  const lane = (index: number) => {
    const dice = new Dice(`${seed}/${index}`);
    return (signal: AbortSignal) => inflict(rig, { dice, weights, tell }, signal);
  };
  const place = { seed, client: rig.user, journal: rig.history.operations, tidy: soak };
  const wipe = async (): Promise<void> => {
    await sleep(minutes * 30_000);
    tell("wipe NATS's storage");
    await wipeNats(rig);
  };
  const [leaks] = await Promise.all([
    soak ? soakServices(rig, lane(0), stop) : [],
    runWorkload(place, stop),
    trial.wipe && wipe(),
    sabotage && SABOTAGE[sabotage]!(rig, stop),
    ...(sabotage || soak ? [] : [lane(0)(stop), lane(1)(stop)]),
  ]);
  tell('the workload and the faults have ended');
  const patienceMs = trial.settleSeconds * 1000;
  for (const [name, http] of rig.services)
    await until(`${name} to be ready`, async () => (await fetch(`${http}/readyz`)).ok, patienceMs);
  await until('admission', () => rig.history.admissionOutages.every(({ to }) => to < Date.now()), patienceMs);
  await workInPeace(place, patienceMs);
  const { violations, losses } = await settledVerdict(rig, trial.settleSeconds);
  if (!rig.history.reeveWrites.some(({ status }) => status === 201)) violations.push('the proxy saw no creation');
  return { violations: [...violations, ...leaks], losses };
}
