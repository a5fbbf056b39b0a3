import type { KubeObject } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import { InputError, type Finding } from '@reeve/offline';
import { formatDuration, parseExactDuration } from '@reeve/units';
import type { ApplyFlags } from './apply-command.ts';
import { statusOf, type Outcome } from './outcome.ts';

type FailedControl = { Name: string; Images?: string[] | null };

/** An exception for a controller must cover what it creates too, which other rules judge. */
function reachOf(
  { rule }: Finding,
  { kind, metadata: { name = '' } }: KubeObject,
): Record<'kinds' | 'names' | 'ruleNames', string[]> {
  const source = rule.madeFrom;
  if (source === undefined) return { kinds: [kind], names: [name], ruleNames: [rule.name] };
  const isCronJob = kind === 'CronJob';
  return {
    kinds: [kind, ...(isCronJob ? ['Job'] : []), ...(kind === 'Deployment' ? ['ReplicaSet'] : []), 'Pod'],
    names: [name, `${name}-*`],
    ruleNames: [rule.name, ...(isCronJob ? [`autogen-${source}`] : []), source],
  };
}

function waiversOf({ properties }: Finding): JsonObject[] | undefined {
  if (!properties?.controlsJSON) return undefined;
  return (JSON.parse(properties.controlsJSON) as FailedControl[]).map(({ Name, Images }) => ({
    controlName: Name,
    // The tag or digest may change; a registry's port is no tag.
    images: Images?.map((image) => image.replace(/(:[^/@]*)?(@.*)?$/, (version) => version && '*')),
  }));
}

function exceptionFor(finding: Finding, object: KubeObject, ttl: string | undefined): JsonObject {
  const { namespace, name } = object.metadata;
  const policyName = finding.policy.ref.name;
  const { ruleNames, ...resources } = reachOf(finding, object);
  return {
    apiVersion: 'kyverno.io/v2',
    kind: 'PolicyException',
    metadata: {
      name: [policyName, finding.rule.name, namespace, name].filter(Boolean).join('-'),
      labels: ttl ? { 'cleanup.kyverno.io/ttl': ttl } : undefined,
    },
    spec: {
      exceptions: [{ policyName, ruleNames }],
      match: { all: [{ resources: { ...resources, namespaces: namespace ? [namespace] : undefined } }] },
      podSecurity: waiversOf(finding),
    },
  };
}

/** A PolicyException for each failure of a ClusterPolicy. */
export function exceptionsFor(outcomes: Outcome[], flags: ApplyFlags): JsonObject[] {
  const ttl = parseExactDuration(flags.generatedExceptionTtl);
  if (ttl === undefined) throw new InputError('--generated-exception-ttl takes a duration, such as 48h');
  return outcomes.flatMap(({ subject, findings }) =>
    subject.payload === undefined
      ? findings
          .filter((finding) => finding.policy.ref.kind === 'ClusterPolicy' && statusOf(finding, flags) === 'fail')
          .map((finding) => exceptionFor(finding, subject.object, ttl > 0n ? formatDuration(ttl) : undefined))
      : [],
  );
}
