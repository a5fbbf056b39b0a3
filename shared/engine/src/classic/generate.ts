import { createHash } from 'node:crypto';
import { objectKey, refOf, splitApiVersion, type GeneratePattern, type GenerateSpec, type ObjectRef } from '@reeve/api';
import { canonicalJson } from '@reeve/json';
import { compileForEach } from '../context/for-each.ts';
import { after, inTurn } from '../evaluation/eventually.ts';
import type { Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import type { Eventually, KindSelector } from '../lookups.ts';
import { parseKindSelector } from '../match/kind-selector.ts';
import type { DesiredObject, Generated } from '../rule.ts';
import { hasVariables } from '../variables/marks.ts';
import { compileOutputs } from './outputs.ts';

/** The patterns of `foreach`, or else the rule's own, each with its path below `generate`. */
export function patternsOf(spec: GenerateSpec): { pattern: GeneratePattern; at: (string | number)[] }[] {
  return spec.foreach?.map((pattern, i) => ({ pattern, at: ['foreach', i] })) ?? [{ pattern: spec, at: [] }];
}

/** The kinds that a pattern makes, but for those that a variable names. */
export function fixedKinds({ apiVersion = '', kind = '', cloneList }: GeneratePattern): KindSelector[] {
  if (cloneList) return (cloneList.kinds ?? []).filter((text) => !hasVariables(text)).map(parseKindSelector);
  if (hasVariables(apiVersion) || hasVariables(kind)) return [];
  return [{ ...splitApiVersion(apiVersion), kind, subresource: '' }];
}

/** Copies outlive their rule, unless it says otherwise. */
export function orphans(spec: GenerateSpec): boolean {
  const copies = patternsOf(spec).some(({ pattern }) => pattern.clone ?? pattern.cloneList);
  return !spec.synchronize || (spec.orphanDownstreamOnPolicyDelete ?? copies);
}

export function destinationOf(spec: GenerateSpec): string {
  const named = patternsOf(spec).map(({ pattern }) => {
    const { kind, namespace, name, clone, cloneList } = pattern;
    return { kind, namespace, name, clone, cloneList };
  });
  return createHash('sha256').update(canonicalJson(named)).digest('hex').slice(0, 12);
}

/** An error in any element fails the whole: a partial list would look like outputs that are no longer wanted. */
export function compileGenerate(spec: GenerateSpec, site: Site): (frame: Frame) => Eventually<Generated> {
  if (!spec.foreach) {
    const outputs = compileOutputs(spec, site);
    return (frame) => frame.step('generate', outputs);
  }
  const loops = spec.foreach.map((each, position) => {
    const loop = compileForEach(each, site.at('foreach', position), { position, depth: 0, backwards: false });
    return { loop, outputs: compileOutputs(each, loop.site) };
  });
  return (frame) => {
    const desired = new Map<string, DesiredObject>();
    const missing = new Map<string, ObjectRef>();
    const collect = (generated: Generated): void => {
      for (const output of generated.desired) {
        // Of two outputs with one name, the later would overwrite the earlier only when synchronised.
        const key = objectKey(refOf(output.object));
        if (spec.synchronize || !desired.has(key)) desired.set(key, output);
      }
      for (const source of generated.missingSources) missing.set(objectKey(source), source);
    };
    const done = inTurn(loops, ({ loop, outputs }) =>
      loop.run(frame, (inner) => after(inner.step('generate', outputs), collect)),
    );
    return after(done, () => ({ desired: [...desired.values()], missingSources: [...missing.values()] }));
  };
}
