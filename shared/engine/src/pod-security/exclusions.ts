import type { PodSecurityExclusion } from '@reeve/api';
import { compileWildcards } from '@reeve/wildcard';
import { examine, type Finding } from './findings.ts';
import type { Holder, Pod } from './pod.ts';
import type { Violation } from './searches.ts';

/** Gives the findings that remain. */
export type Exclusion = (findings: readonly Finding[], pod: Pod) => readonly Finding[];

const BARE_CONTAINER: Holder = {
  fields: {},
  securityContext: undefined,
  path: 'spec.containers[0]',
  container: { list: 'containers', name: '', image: '' },
};

/** As `restrictedField` spells it: with a star for every number, even one within an annotation's key. */
function generalField({ field }: Violation): string {
  return field.replace(/\d+/g, '*');
}

/**
 * With `images`, an exclusion is for the containers that run them. Without, it is for the Pod's own fields. That covers
 * leaving out a field which containers inherit, which Kyverno forgives in one entry of `containers` and no more.
 */
export function compileExclusion(exclusion: PodSecurityExclusion): Exclusion {
  const { controlName, images = [], restrictedField, values = [] } = exclusion;
  const isImage = compileWildcards(images);
  const isValue = compileWildcards(values);
  const names = (violation: Violation): boolean =>
    (!restrictedField || restrictedField === generalField(violation)) &&
    (values.length === 0 || [violation.value || []].flat().every(isValue));

  const inContainers = ({ violations }: Finding): Violation[] =>
    violations.filter((violation) => !(violation.container && isImage(violation.container.image) && names(violation)));
  const inPod = ({ control, violations }: Finding, pod: Pod): Violation[] => {
    const bare =
      examine({ ...pod, containers: [BARE_CONTAINER], holders: [pod.spec, BARE_CONTAINER] }, [control])[0]
        ?.violations ?? [];
    const omitted = bare.find((violation) => violation.container && names(violation));
    const forgiven = omitted && violations.find((violation) => generalField(violation) === generalField(omitted));
    return violations.filter((violation) => (violation.container ? violation !== forgiven : !names(violation)));
  };
  const remaining = images.length > 0 ? inContainers : inPod;
  return (findings, pod) =>
    findings.flatMap((finding) => {
      if (finding.control.name !== controlName) return finding;
      const violations = remaining(finding, pod);
      return violations.length > 0 ? { ...finding, violations } : [];
    });
}
