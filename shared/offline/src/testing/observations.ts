import { joinApiVersion, objectKey, refOf, type ObjectRef } from '@reeve/api';
import type { Operation } from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import type { Expectation } from '../formats/test-file.ts';
import { runPolicies } from '../run/run-policies.ts';
import type { Finding } from '../run/scene.ts';
import type { Stage } from './stage-test.ts';

/** What was found of one thing that an expectation can name: a resource, a payload, or a mutated target. */
export interface Observation {
  /** A payload has only a name. */
  ref: ObjectRef;
  /** Absent for a target. */
  subject?: JsonObject;
  findings: Finding[];
}

export const labelOf = ({ apiVersion, kind, namespace, name }: ObjectRef): string =>
  [apiVersion, kind, namespace, name].filter(Boolean).join('/');

export async function observe({ scene, subjects }: Stage, operation: Operation | undefined): Promise<Observation[]> {
  const observations: Observation[] = [];
  const targets = new Map<string, Observation>();
  for (const subject of subjects) {
    const findings = await runPolicies(scene, subject, operation);
    const ref =
      subject.payload === undefined ? refOf(subject.object) : { apiVersion: '', kind: '', name: subject.payload };
    observations.push({ ref, subject: subject.object, findings });
    for (const finding of findings) {
      if (!finding.target) continue;
      const key = objectKey(refOf(finding.target));
      const target = targets.get(key) ?? { ref: refOf(finding.target), findings: [] };
      target.findings.push(finding);
      targets.set(key, target);
    }
  }
  return [...targets.values(), ...observations];
}

/** One entry of `resources` or `resourceSpecs`. */
export type Naming = { text: string; names: (ref: ObjectRef) => boolean };

export function namingsOf({ resources, resourceSpecs }: Expectation): Naming[] {
  const byName = resources.map((text): Naming => {
    return { text, names: ({ namespace = '', name }) => text === name || text === `${namespace}/${name}` };
  });
  const bySpec = resourceSpecs.map(({ group, version, kind, namespace, name }): Naming => {
    const wanted = { apiVersion: joinApiVersion(group, version), kind, namespace, name };
    return {
      text: labelOf(wanted),
      names: (ref) => ref.apiVersion === wanted.apiVersion && (ref.namespace ?? '') === namespace && ref.name === name,
    };
  });
  return [...byName, ...bySpec];
}
