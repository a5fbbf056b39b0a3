import type { KubeObject } from '@reeve/api';
import { diffObjects, podSecurityFaults, type PatchOperation } from '@reeve/engine';
import { isJsonObject, ownValue, setOwn, type Json } from '@reeve/json';
import { objectAt, pointerOf } from './fields.ts';
import { isDenial, originKey, type Finding } from './finding.ts';
import { templatePathOf } from './workload.ts';

/** Evaluations that one proposal may cost. */
const MAX_ROUNDS = 4;
const MAX_CURES = 24;

/** Fields that have one safe value, by how their path ends. Without a value, the safe thing is to leave the field out. */
const SAFE_VALUES: [ending: RegExp, value?: Json][] = [
  [/\/(privileged|allowPrivilegeEscalation|automountServiceAccountToken)$/, false],
  [/\/(runAsNonRoot|readOnlyRootFilesystem)$/, true],
  [/\/capabilities\/drop$/, ['ALL']],
  [/\/(seccomp|appArmor)Profile\/type$/, 'RuntimeDefault'],
  [/\/(capabilities\/add|procMount|runAsUser|seLinuxOptions\/\w+|host(Port|Network|PID|IPC|Process))$/],
];

function safeValueAt(path: string | undefined): PatchOperation[] {
  const known = path === undefined ? undefined : SAFE_VALUES.find(([ending]) => ending.test(path));
  if (path === undefined || !known) return [];
  const [, value] = known;
  return [value === undefined ? { op: 'remove', path } : { op: 'add', path, value }];
}

/** Unlike JSON Patch, it makes the objects on the way, and passes over a path that leads nowhere. */
function withCures(given: KubeObject, cures: readonly PatchOperation[]): KubeObject {
  const object = structuredClone(given);
  for (const cure of cures) {
    const names = cure.path
      .split('/')
      .slice(1)
      .map((name) => name.replaceAll('~1', '/').replaceAll('~0', '~'));
    const last = names.pop() ?? '';
    const parent = names.reduce<Json | undefined>((outer, name) => {
      if (Array.isArray(outer)) return outer[Number(name)];
      if (!isJsonObject(outer)) return undefined;
      if (cure.op !== 'remove') setOwn(outer, name, ownValue(outer, name) ?? {});
      return ownValue(outer, name);
    }, object);
    if (isJsonObject(parent)) setOwn(parent, last, cure.op === 'remove' ? undefined : cure.value);
  }
  return JSON.parse(JSON.stringify(object)) as KubeObject;
}

/** A rule that names no field, or none that has a safe value, is tried with all that the restricted level asks for. */
function candidatesFor(object: KubeObject, denial: Finding): PatchOperation[] {
  const template = templatePathOf(object);
  const inTemplate = (cure: PatchOperation): PatchOperation => ({
    ...cure,
    path: pointerOf(template ?? []) + cure.path,
  });
  const named = denial.cures ?? safeValueAt(denial.path);
  if (named.length > 0) return denial.ofPods ? named.map(inTemplate) : named;
  if (!template || !denial.origin?.kind.endsWith('Policy')) return [];
  const faults = podSecurityFaults(objectAt(object, ...template), { level: 'restricted' });
  return faults.flatMap(({ path }) => safeValueAt(path)).map(inTemplate);
}

export interface Proposal {
  /** A JSON Patch for the object as it was given. */
  patch: PatchOperation[];
  /** What it ends. */
  cured: Finding[];
  /** How many rules or limits still refuse the patched object. */
  remaining: number;
}

const causeOf = ({ origin, rule, path }: Finding): string => (origin ? `${originKey(origin)} ${rule}` : `${path}`);

/**
 * Looks for a patch after which fewer things refuse the object, and nothing new does. It is proved by evaluating the
 * patched object, and each change that the proof does not need is taken out again.
 */
export async function proposePatch(
  object: KubeObject,
  findings: readonly Finding[],
  evaluate: (patched: KubeObject) => Promise<readonly Finding[]>,
): Promise<Proposal | undefined> {
  // A refusal that turns into an unknown is not cured.
  const blockersWith = async (cures: readonly PatchOperation[]): Promise<Finding[]> => {
    const unknowns = new Set(findings.filter(({ outcome }) => outcome === 'unknown').map(causeOf));
    const found = await evaluate(withCures(object, cures));
    return found.filter((each) => isDenial(each) || (each.outcome === 'unknown' && !unknowns.has(causeOf(each))));
  };
  const denials = findings.filter(isDenial);
  let cures: PatchOperation[] = [];
  let left = denials;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const candidates = left.flatMap((denial) => candidatesFor(withCures(object, cures), denial));
    const more = [...new Map([...cures, ...candidates].map((cure) => [cure.path, cure])).values()];
    if (more.length === cures.length || more.length > MAX_CURES) break;
    left = await blockersWith((cures = more));
  }
  const remaining = new Set(left.map(causeOf));
  const cured = denials.filter((denial) => !remaining.has(causeOf(denial)));
  const before = new Set(denials.map(causeOf));
  if (cured.length === 0 || [...remaining].some((cause) => !before.has(cause))) return undefined;
  for (const cure of cures) {
    const fewer = cures.filter((other) => other !== cure);
    if (fewer.length > 0 && (await blockersWith(fewer)).every((each) => remaining.has(causeOf(each)))) cures = fewer;
  }
  return { patch: diffObjects(object, withCures(object, cures)), cured, remaining: remaining.size };
}
