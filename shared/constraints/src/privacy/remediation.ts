import { splitApiVersion } from '@reeve/api';
import type { ConstraintType, Remediation, Step } from '../constraint.ts';
import type { ConstraintRecord } from './shown-constraint.ts';

type Facts = Omit<ConstraintRecord, 'remediation'>;

const DOCS = 'https://kubernetes.io/docs';

interface Advice {
  summary: string;
  ask: string;
  /** What a developer can run, less the namespace. */
  look?: [description: string, command: string];
  url?: string;
}

const NETWORK: Advice = {
  summary: 'Check that the traffic that you need is allowed.',
  ask: 'Ask for the traffic to be allowed, giving its source, destination and port',
  look: ["List the Pods' labels, by which network policies select them", 'kubectl get pods --show-labels'],
  url: `${DOCS}/concepts/services-networking/network-policies/`,
};
const OTHER: Advice = { summary: "Ask the policy's owner what it requires.", ask: 'Ask what the policy requires' };

const ADVICE: Record<ConstraintType, Advice> = {
  NetworkIngress: NETWORK,
  NetworkEgress: NETWORK,
  Admission: {
    summary: 'Check the manifest before applying it, and mend what is refused.',
    ask: 'If the workload cannot comply, ask for an exception',
    look: ['See what was refused lately', 'kubectl get events --field-selector type=Warning'],
    url: `${DOCS}/reference/access-authn-authz/admission-controllers/`,
  },
  ResourceLimit: {
    summary: 'Request less, free some resources, or ask for a higher limit.',
    ask: 'Ask for a higher limit',
    look: [
      'List what the Pods request',
      "kubectl get pods -o 'custom-columns=NAME:.metadata.name,REQUESTS:.spec.containers[*].resources.requests'",
    ],
    url: `${DOCS}/concepts/policy/resource-quotas/`,
  },
  MeshPolicy: { ...NETWORK, url: undefined },
  MissingResource: OTHER,
  Unknown: OTHER,
};

export const forShell = (word: string): string =>
  /^[\w./:@=-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

function showSource({ source, constraintType, detailLevel }: Facts): Step | undefined {
  const { apiVersion, resource, namespace, name } = source;
  if (name === undefined || (namespace === undefined && detailLevel === 'summary')) return undefined;
  const kind = [resource, splitApiVersion(apiVersion).group].filter(Boolean).join('.');
  const words = [kind, name, ...(namespace ? ['-n', namespace] : [])].map(forShell).join(' ');
  return {
    type: 'kubectl',
    description: `Show the ${source.kind}`,
    command: constraintType === 'ResourceLimit' ? `kubectl describe ${words}` : `kubectl get ${words} -o yaml`,
    requiresPrivilege: namespace ? 'developer' : 'cluster-admin',
  };
}

/** Worded from the record after it was redacted, so that no hidden name can come back in a command. */
export function remediationOf(facts: Facts, namespace: string | undefined, hint: string | undefined): Remediation {
  const { summary, ask, look, url } = ADVICE[facts.constraintType];
  const { contact } = facts;
  const developer = { requiresPrivilege: 'developer' } as const;
  const steps: (Step | undefined)[] = [
    showSource(facts),
    look && namespace
      ? { type: 'kubectl', description: look[0], command: `${look[1]} -n ${forShell(namespace)}`, ...developer }
      : undefined,
    { type: 'manual', description: `${ask}: contact ${contact ?? 'your platform team'}`, contact, ...developer },
    url ? { type: 'link', description: "Read Kubernetes' documentation", url, ...developer } : undefined,
  ];
  return { summary: hint ?? summary, steps: steps.filter((step) => step !== undefined) };
}
