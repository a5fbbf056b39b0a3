import type { PodSecuritySpec } from '@reeve/api';
import type { Json } from '@reeve/json';
import type { Verdict } from '../rule.ts';
import type { Check } from '../validate/check.ts';
import { baselineControls } from './baseline.ts';
import type { Control } from './control.ts';
import { compileExclusion, type Exclusion } from './exclusions.ts';
import { examine, type Finding } from './findings.ts';
import { fieldAt, readPod, TEMPLATE_PATHS, type Pod } from './pod.ts';
import { restrictedControls } from './restricted.ts';
import type { Violation } from './searches.ts';

const WAIVED: Verdict = { status: 'skip', message: 'rule is skipped due to policy exceptions', waived: true };
const NO_POD: Verdict = {
  status: 'error',
  message: 'Error while getting new resource: could not find correct resource type',
};

/** By id, which is the order of Kyverno's messages. */
function controlsOf({ level, version = 'latest' }: PodSecuritySpec): Control[] {
  if (level === 'privileged') return [];
  const minor = version === 'latest' ? Infinity : Number(version.split('.')[1]);
  const controls = [...baselineControls(minor), ...(level === 'baseline' ? [] : restrictedControls(minor))];
  return controls.sort((left, right) => (left.id < right.id ? -1 : 1));
}

function remainingAfter(exclusions: readonly Exclusion[], findings: readonly Finding[], pod: Pod): readonly Finding[] {
  return exclusions.reduce((rest, exclude) => (rest.length > 0 ? exclude(rest, pod) : rest), findings);
}

function describeViolation({ field, value, isMissing }: Violation, templatePath: readonly string[]): string {
  // Kyverno reports an annotation under `spec.template` for every kind, a Pod included.
  const path = field.startsWith('metadata') ? `spec.template.${field}` : [...templatePath, field].join('.');
  if (isMissing) return `${path}: Required value`;
  if (!value) return `${path}: Forbidden`;
  return `${path} is forbidden, forbidden values found: ${Array.isArray(value) ? `[${value.join(' ')}]` : value}`;
}

function describeFinding({ control, reason, violations }: Finding, templatePath: readonly string[]): string {
  const fields = control.name ? violations.map((violation) => describeViolation(violation, templatePath)) : [];
  return `(Forbidden reason: ${reason}, field error list: [${fields.join(', ')}])`;
}

function controlsJson(findings: readonly Finding[], images: Json | undefined): string {
  const controls = findings.map(({ control, blamed }) => {
    const references = blamed.map(({ list, name }) => fieldAt(images, [list, name, 'reference']) ?? name);
    return { ID: control.id, Name: control.name ?? '', Images: references.length > 0 ? references : null };
  });
  return JSON.stringify(controls);
}

/** An annotation's key, which may hold dots, is left out. */
function pointerTo(field: string, templatePath: readonly string[]): string {
  return [
    '',
    ...templatePath,
    ...field
      .replace(/\[\D.*/, '')
      .split(/[.[\]]+/)
      .filter(Boolean),
  ].join('/');
}

/** Each field by which a Pod breaks a level, as a JSON Pointer. */
export function podSecurityFaults(pod: Json, spec: PodSecuritySpec): { reason: string; path: string }[] {
  return examine(readPod(pod), controlsOf(spec)).flatMap(({ reason, violations }) =>
    violations.map(({ field }) => ({ reason, path: pointerTo(field, []) })),
  );
}

/** Holds a Pod, or the template of a Pod controller, to a level of the Pod Security Standards. */
export function compilePodSecurity(spec: PodSecuritySpec, ruleName: string): Check {
  const { level = '', version = '' } = spec;
  const controls = controlsOf(spec);
  const exclusions = (spec.exclude ?? []).map(compileExclusion);
  const passed: Verdict = { status: 'pass', message: `Validation rule '${ruleName}' passed.` };
  const heading = `Validation rule '${ruleName}' failed. It violates PodSecurity "${level}:${version}": `;
  return (frame, { object, request }, _lookups, waivers) => {
    if (request?.operation === 'DELETE') return undefined;
    const templatePath = TEMPLATE_PATHS.get(object.kind);
    if (!templatePath) return NO_POD;
    const pod = readPod(fieldAt(object, templatePath));
    const held = remainingAfter(exclusions, examine(pod, controls), pod);
    if (held.length === 0) return passed;
    const waived = waivers.flatMap(({ podSecurity = [] }) => podSecurity.map(compileExclusion));
    const findings = remainingAfter(waived, held, pod);
    if (findings.length === 0) return WAIVED;
    return {
      status: 'fail',
      message: heading + findings.map((finding) => describeFinding(finding, templatePath)).join(''),
      path: pointerTo(findings[0]?.violations[0]?.field ?? 'spec', templatePath),
      properties: {
        standard: level,
        version,
        controls: findings.map(({ control }) => control.id).join(','),
        controlsJSON: controlsJson(findings, frame.resolve('images')),
      },
    };
  };
}
