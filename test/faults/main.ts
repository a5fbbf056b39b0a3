import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { Lifetime, messageOf } from '@reeve/runtime';
import * as z from 'zod';
import type { Verdict } from './checker.ts';
import { EVENT_SORTS, type History } from './evidence.ts';
import { startRig } from './rig.ts';
import { SABOTAGE } from './sabotage.ts';
import { SOAK_ENV } from './soak.ts';
import { runTrial, type Trial } from './trial.ts';

const SHOWN_VIOLATIONS = 30;
const USAGE = `usage: npm run faults -- [--seed N] [--minutes M] [--settle S] [--wipe] [--soak] [--sabotage ${Object.keys(SABOTAGE).join('|')}]`;

function readTrial(): Trial {
  const { values } = parseArgs({
    options: {
      seed: { type: 'string', default: '1' },
      minutes: { type: 'string' },
      settle: { type: 'string', default: '300' },
      wipe: { type: 'boolean', default: false },
      soak: { type: 'boolean', default: false },
      sabotage: { type: 'string' },
    },
  });
  const { data, error } = z
    .object({
      seed: z.coerce.number('give a number').int(),
      minutes: z.coerce
        .number('give a number')
        .min(values.soak ? 5 : 0.1)
        .max(1_440)
        .default(values.soak ? 30 : 2),
      settle: z.coerce.number('give a number').positive(),
      sabotage: z.enum(Object.keys(SABOTAGE)).optional(),
    })
    .safeParse(values);
  if (error) throw new Error(error.issues.map(({ path, message }) => `--${path.join()}: ${message}`).join('; '));
  return { ...values, ...data, settleSeconds: data.settle };
}

function print({ operations, reeveWrites }: History, { violations, losses }: Verdict): void {
  const ended = (outcome: string) => operations.filter((each) => each.outcome === outcome).length;
  const made = (verb: string) => reeveWrites.filter((each) => each.verb === verb && each.status! < 300).length;
  console.log(`Users' writes: ${ended('stored')} stored, ${ended('refused')} refused, ${ended('unknown')} unanswered`);
  console.log(`Reeve created ${made('create')} objects and deleted ${made('delete')}`);
  const events = operations.filter(
    ({ verb, sort, outcome }) => verb === 'create' && outcome === 'stored' && EVENT_SORTS.some((each) => each === sort),
  );
  for (const [cause, count] of Object.entries(losses))
    console.log(`Lost, as the docs allow: ${count} of ${events.length} events (${cause})`);
  for (const violation of violations.slice(0, SHOWN_VIOLATIONS)) console.log(`Violation: ${violation}`);
}

async function main(trial: Trial): Promise<number> {
  const stateDir = await mkdtemp(path.join(tmpdir(), `reeve-faults-${trial.seed}-`));
  const tell = (what: string): void => console.log(`${new Date().toISOString().slice(11, 23)} ${what}`);
  const lifetime = new Lifetime();
  for (const signal of ['SIGINT', 'SIGTERM']) {
    const clearUp = () => lifetime.end().then(() => rm(stateDir, { recursive: true, force: true }));
    process.on(signal, () => void clearUp().finally(() => process.exit(130)));
  }
  tell(`starting in ${stateDir}`);
  try {
    const rig = await startRig(stateDir, lifetime, trial.soak ? SOAK_ENV : {});
    const verdict = await runTrial(rig, trial, tell).catch((error: unknown) => ({
      violations: [`the run could not go on: ${messageOf(error)}`],
      losses: {},
    }));
    print(rig.history, verdict);
    if (verdict.violations.length > 0) {
      await writeFile(path.join(stateDir, 'history.json'), JSON.stringify({ ...verdict, ...rig.history }, null, 1));
      tell(`seed ${trial.seed} failed, with ${verdict.violations.length} violations: see ${stateDir}`);
      return 1;
    }
    tell(`seed ${trial.seed} passed`);
  } finally {
    await lifetime.end();
  }
  await rm(stateDir, { recursive: true });
  return 0;
}

let trial: Trial;
try {
  trial = readTrial();
} catch (error) {
  console.error(`${messageOf(error)}\n${USAGE}`);
  process.exit(2);
}
process.exit(await main(trial));
