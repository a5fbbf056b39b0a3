import type { Installation } from '@reeve/access';
import { Rehearsal, type PolicyEdit, type Remark } from '@reeve/background';
import { unservedMatches } from '@reeve/lookups';
import { holdOn, isDeleting, pauseHolds, pausesRef } from '@reeve/policies';
import { RequestInspector } from '@reeve/requests';
import { readSettings } from '@reeve/runtime';
import { orBadInput } from '../offline/bad-input.ts';
import { printData, printLines } from '../output.ts';
import { backgroundWork } from './background-work.ts';
import { exceptionFlags, type PlanFlags } from './command.ts';
import { deletions } from './deletions.ts';
import { readWishes, stageEdits } from './edits.ts';
import type { Foresight, PlanStage, Violation } from './foresight.ts';
import { planLines } from './plan-lines.ts';
import { planOf, type Plan } from './plan.ts';
import { setStage } from './stage.ts';
import { violations } from './violations.ts';

const FOUND = 3;

const pauses: Foresight = async ({ ref: policy }: PolicyEdit, { kube, installation, remark }) => {
  const hold = holdOn(pauseHolds(await kube.get(pausesRef(installation.names))), policy);
  if (hold) remark({ level: 'note', policy, message: `its writes would wait: ${hold.reason}` });
};

const unservedKinds: Foresight = async ({ ref: policy, next }, { kube, remark }) => {
  if (!next?.compiled || isDeleting(policy)) return;
  for (const name of await unservedMatches(next.compiled, kube.discovery))
    remark({ level: 'note', policy, message: `it matches ${name}, which the cluster does not serve` });
};

/** In order, each for every policy: a later one sees the writes of those before it. */
const FORESIGHTS: Foresight[] = [backgroundWork, deletions, violations, unservedKinds, pauses];

function exitCodeOf({ summary, changes }: Plan, { failOn = [] }: PlanFlags): number {
  if (summary.errors > 0) return 1;
  const found = { changes: changes.length, deletions: summary.delete, violations: summary.violations };
  return failOn.some((finding) => found[finding] > 0) ? FOUND : 0;
}

/** `settings` are the flags as they were typed. Returns the exit code. */
export function runPlan(
  installation: Installation,
  flags: PlanFlags,
  settings: Record<string, string | undefined>,
): Promise<number> {
  return orBadInput(async () => {
    const exceptions = readSettings(exceptionFlags, settings, process.env);
    const wishes = readWishes(
      flags.filename ?? [],
      flags.delete ?? [],
      flags.namespace ?? installation.contextNamespace,
    );
    const kube = new Rehearsal(installation.kube, flags.serverDryRun);
    const edits = await stageEdits(wishes, kube);
    const found = { remarks: [] as Remark[], violations: [] as Violation[] };
    let connecting: Promise<RequestInspector> | undefined;
    const stage: PlanStage = {
      ...(await setStage(kube, installation.names, exceptions, (remark) => found.remarks.push(remark))),
      installation,
      inspector: () => (connecting ??= installation.connect('reader').then((bus) => new RequestInspector(bus))),
      violation: (violation) => found.violations.push(violation),
    };
    for (const foresee of FORESIGHTS) for (const edit of edits) await foresee(edit, stage);

    const plan = planOf(edits, { ...found, changes: kube.changes });
    if (flags.output === 'text') printLines(planLines(plan));
    else printData(plan, flags.output);
    return exitCodeOf(plan, flags);
  });
}
