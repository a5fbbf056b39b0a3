import {
  describeFinding,
  MAX_MANIFEST_OBJECTS,
  type CheckAnswer,
  type CheckedObject,
  type CheckQuestion,
} from '@reeve/answers';
import { describeObject, refOf, type KubeObject } from '@reeve/api';
import { Refusal } from '@reeve/callers';
import { worstFirst, type ShownConstraint, type Viewer } from '@reeve/constraints';
import { KindNotServedError } from '@reeve/kube';
import { InputError, resourcesIn } from '@reeve/offline';
import { parseYamlDocuments, YamlError } from '@reeve/yaml';
import type { Checker } from '../check/checker.ts';
import { proposePatch } from '../check/cures.ts';
import { isDenial } from '../check/finding.ts';
import type { Replica } from '../replica.ts';
import { showJudgement, verdictOf, type Reader } from './shown-judgement.ts';

/** A proposal costs some dozen evaluations. */
const MAX_PROPOSALS = 10;
const TIME_LIMIT_MS = 100_000;

function objectsIn(manifest: string): [KubeObject, ...KubeObject[]] {
  try {
    const [first, ...others] = resourcesIn(parseYamlDocuments(manifest), 'the manifest');
    if (!first) throw new Refusal(400, 'the manifest holds no object');
    if (others.length >= MAX_MANIFEST_OBJECTS)
      throw new Refusal(413, `the manifest holds over ${MAX_MANIFEST_OBJECTS} objects`);
    const nameless = [first, ...others].findIndex(({ metadata }) => !metadata.name && !metadata.generateName);
    if (nameless >= 0) throw new Refusal(400, `object ${nameless + 1} of the manifest has no metadata.name`);
    return [first, ...others];
  } catch (error) {
    if (error instanceof YamlError) throw new Refusal(400, `the manifest: ${error.message}`);
    throw error instanceof InputError ? new Refusal(400, error.message) : error;
  }
}

/** Puts an object in its namespace, and throws unless the caller belongs there. */
export async function place(
  { kube, index, privacy }: Replica,
  viewer: Viewer,
  given: KubeObject,
  fallback: string,
): Promise<{ object: KubeObject; reader: Reader }> {
  const served = await kube.discovery.resolve(given).catch((error: unknown) => {
    if (!(error instanceof KindNotServedError)) throw error;
  });
  const namespace = served?.namespaced ? given.metadata.namespace || fallback : undefined;
  const view = namespace === undefined ? privacy.audienceOf('') : await viewer.enter(namespace);
  const mayApply = served
    ? await viewer.may({ verb: 'create', group: served.group, resource: served.plural, namespace })
    : false;
  return {
    object: { ...given, metadata: { ...given.metadata, namespace } },
    reader: { index, viewer, view, mayApply },
  };
}

function subjectOf(object: KubeObject): CheckAnswer['manifest'] {
  const { kind, namespace, name } = refOf(object);
  return { kind, name: name || `${object.metadata.generateName}*`, namespace };
}

export async function answerCheck(
  replica: Replica & { checker: Checker },
  viewer: Viewer,
  { manifest, namespace = 'default', propose }: CheckQuestion,
): Promise<CheckAnswer> {
  const deadline = Date.now() + TIME_LIMIT_MS;
  const given = objectsIn(manifest);
  const placed = await Promise.all(given.map((object) => place(replica, viewer, object, namespace)));
  const trial = await replica.checker(viewer);
  const objects: CheckedObject[] = [];
  const blockers = new Map<string, ShownConstraint>();
  let proposals = propose ? MAX_PROPOSALS : 0;
  for (const { object, reader } of placed) {
    if (Date.now() > deadline)
      throw new Refusal(413, `the manifest takes over ${TIME_LIMIT_MS / 1000} s to check: send it in parts`);
    const judgement = await trial.judge(object);
    const { shown, blocking } = await showJudgement(reader, judgement);
    const isBlocked = judgement.findings.some(isDenial);
    // A patch holds values that the rules ask for, so it goes to nobody who could not try it.
    const found =
      isBlocked && reader.mayApply && proposals-- > 0
        ? await proposePatch(object, judgement.findings, async (patched) => (await trial.judge(patched)).findings)
        : undefined;
    const uncured = judgement.findings.filter((finding) => isDenial(finding) && !found?.cured.includes(finding));
    // Otherwise a made-up Namespace would show which policies apply under other labels.
    if (!isBlocked && (reader.mayApply || object.metadata.namespace)) judgement.accept();
    objects.push({
      ...subjectOf(object),
      ...shown,
      proposal: found && {
        patch: found.patch,
        remaining: found.remaining,
        uncured: (await showJudgement(reader, { ...judgement, findings: uncured })).shown.findings,
      },
    });
    for (const constraint of blocking) blockers.set(constraint.uid, constraint);
  }
  const verdict = verdictOf(objects.flatMap(({ findings }) => findings));
  return {
    wouldBlock: verdict === 'blocked',
    verdict,
    blockingConstraints: [...blockers.values()].sort(worstFirst),
    warnings: objects.flatMap((object) =>
      object.findings
        .filter(({ outcome }) => ['unknown', 'warn', 'audit'].includes(outcome))
        .map((finding) => `${describeObject(object)}: ${finding.outcome}: ${describeFinding(finding)}`),
    ),
    manifest: subjectOf(placed[0]?.object ?? given[0]),
    objects,
  };
}
