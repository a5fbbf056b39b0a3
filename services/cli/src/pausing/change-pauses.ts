import type { Installation } from '@reeve/access';
import { describeObject } from '@reeve/api';
import type { PolicyRef } from '@reeve/engine';
import { hasStatus, KindNotServedError, type KubeClient } from '@reeve/kube';
import { formatPauses, isSamePolicy, parsePauses, pausesRef, policyObjectRef, type Pause } from '@reeve/policies';
import { SettingError } from '@reeve/runtime';
import { printLines } from '../output.ts';
import { describeNamesakes } from '../requests/namesakes.ts';
import { parsePolicy } from '../requests/selection.ts';
import type { PauseFlags } from './commands.ts';

const MAX_REASON_LENGTH = 200;

const subjectOf = ({ policy }: Pick<Pause, 'policy'>): string => (policy ? describeObject(policy) : 'every policy');

function policiesOf(names: string[], { all = false }: PauseFlags): PolicyRef[] {
  if (all === names.length > 0) throw new SettingError('name policies, or pass --all');
  return [...new Set(names)].map(parsePolicy);
}

/** Compare-and-swap, so that two people's changes both count. Resolves with the pauses before and after. */
async function changePauses(
  installation: Installation,
  change: (pauses: Pause[]) => Pause[],
): Promise<{ before: Pause[]; after: Pause[] }> {
  const { kube, names } = installation;
  const { apiVersion, kind, namespace, name } = pausesRef(names);
  await installation.requireInstalled();
  for (;;) {
    const stored = await kube.get({ apiVersion, kind, namespace, name });
    const before = parsePauses(stored);
    if (!before)
      throw new Error(`the ConfigMap ${namespace}/${name} cannot be read, and holds every write until it is deleted`);
    const after = change(before);
    const data = formatPauses(after);
    try {
      if (after.length > 0)
        await (stored
          ? kube.update({ ...stored, data })
          : kube.create({ apiVersion, kind, metadata: { namespace, name }, data }));
      else if (stored) await kube.delete(stored);
      return { before, after };
    } catch (error) {
      if (!hasStatus(error, 409) && !(stored && hasStatus(error, 404))) throw error;
    }
  }
}

/** Pausing takes no right to read policies, so for someone without it there is nothing to tell. */
async function absenceLines(policy: PolicyRef, kube: KubeClient): Promise<string[]> {
  try {
    if (await kube.metadataOf(policyObjectRef(policy))) return [];
  } catch (error) {
    if (hasStatus(error, 403)) return [];
    if (!(error instanceof KindNotServedError)) throw error;
  }
  return [
    `There is no ${describeObject(policy)} now: the pause holds for any that is created.`,
    ...(await describeNamesakes(policy, kube)).map((each) => `It holds no other policy of that name: write ${each}.`),
  ];
}

/** A policy can be paused before it exists, so that it starts out held. */
export async function pauseWrites(installation: Installation, names: string[], flags: PauseFlags): Promise<void> {
  const { reason } = flags;
  const policies = policiesOf(names, flags);
  if (reason && reason.length > MAX_REASON_LENGTH)
    throw new SettingError(`--reason must be at most ${MAX_REASON_LENGTH} characters`);
  const since = new Date().toISOString().replace(/\.\d+/, '');
  const wanted = (flags.all ? [undefined] : policies).map((policy): Pause => ({ policy, since, reason }));
  const isNewTo = (pauses: Pause[], { policy }: Pause): boolean =>
    !pauses.some((each) => isSamePolicy(each.policy, policy));
  const { before } = await changePauses(installation, (pauses) => [
    ...pauses,
    ...wanted.filter((each) => isNewTo(pauses, each)),
  ]);
  printLines(wanted.map((each) => `${isNewTo(before, each) ? 'Paused' : 'Already paused'}: ${subjectOf(each)}`));
  for (const policy of policies) printLines(await absenceLines(policy, installation.kube));
}

export async function resumeWrites(installation: Installation, names: string[], flags: PauseFlags): Promise<void> {
  const policies = policiesOf(names, flags);
  const ends = ({ policy }: Pause): boolean => flags.all ?? policies.some((each) => isSamePolicy(each, policy));
  const { after, before } = await changePauses(installation, (pauses) => {
    if (!flags.all && pauses.some(({ policy }) => !policy))
      throw new Error('every policy is paused, which only reeve resume --all ends');
    const unpaused = policies.find((policy) => !pauses.some((each) => isSamePolicy(each.policy, policy)));
    if (unpaused) throw new Error(`${describeObject(unpaused)} is not paused`);
    return pauses.filter((each) => !ends(each));
  });
  printLines([
    ...(before.length === 0 ? ['Nothing is paused.'] : []),
    ...before.filter(ends).map((each) => `Resumed: ${subjectOf(each)}`),
    ...after.map((each) => `Still paused: ${subjectOf(each)}`),
  ]);
}
