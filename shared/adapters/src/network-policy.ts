import * as z from 'zod';
import { counted, distinct, type Adapter, type Draft } from './adapter.ts';
import { aboutPods, readSelector } from './selection.ts';

const peersSchema = z.array(z.object({ ipBlock: z.object({ cidr: z.string() }).nullish() })).nullish();
const portSchema = z.object({
  port: z.union([z.int(), z.string()]).nullish(),
  endPort: z.int().nullish(),
  protocol: z.string().default('TCP'),
});
const rulesSchema = z
  .array(z.object({ from: peersSchema, to: peersSchema, ports: z.array(portSchema).nullish() }))
  .nullish();
const specSchema = z.object({
  podSelector: z.unknown().optional(),
  policyTypes: z.array(z.enum(['Ingress', 'Egress'])).nullish(),
  ingress: rulesSchema,
  egress: rulesSchema,
});

export const DIRECTIONS = {
  ingress: {
    constraintType: 'NetworkIngress',
    traffic: 'incoming traffic',
    remediationHint: 'Add an ingress rule, in this policy or another, for the source and port that you need.',
  },
  egress: {
    constraintType: 'NetworkEgress',
    traffic: 'outgoing traffic',
    remediationHint: 'Add an egress rule, in this policy or another, for the destination and port that you need.',
  },
} as const;
export type Direction = keyof typeof DIRECTIONS;

/** Such as `5672/TCP` or `8000-9000/TCP`. With no port, a rule takes all those of its protocol. */
export function describePort({ port, endPort, protocol }: z.infer<typeof portSchema>): string {
  return `${port ?? '1-65535'}${endPort ? `-${endPort}` : ''}/${protocol}`;
}

const WHOLE = {
  ingress: 'It shuts out all incoming traffic that no other policy allows.',
  egress: 'It stops all outgoing traffic that no other policy allows.',
};

function draftOf(direction: Direction, rules: NonNullable<z.infer<typeof rulesSchema>>): Draft {
  const { constraintType, traffic, remediationHint } = DIRECTIONS[direction];
  const ports = distinct(rules.flatMap((rule) => rule.ports ?? []).map(describePort));
  const peers = rules.flatMap(({ from, to }) => from ?? to ?? []);
  return {
    part: direction,
    constraintType,
    effect: 'restrict',
    severity: 'Warning',
    summary:
      rules.length === 0
        ? WHOLE[direction]
        : `It limits ${traffic} to what its ${counted(rules.length, 'rule')} or another policy allows.`,
    remediationHint,
    ports,
    details: {
      ruleCount: rules.length,
      deniesAll: rules.length === 0,
      allowedPorts: ports,
      allowsAllPorts: rules.some((rule) => !rule.ports?.length),
      allowedCIDRs: distinct(peers.flatMap(({ ipBlock }) => ipBlock?.cidr ?? [])),
    },
  };
}

export const networkPolicy: Adapter = {
  name: 'networkpolicy',
  claims: ['networkpolicies.networking.k8s.io'],
  parse({ metadata, spec: written }) {
    const spec = specSchema.parse(written);
    // As the API server fills them in.
    const types = spec.policyTypes?.length ? spec.policyTypes : ['Ingress', ...(spec.egress?.length ? ['Egress'] : [])];
    const selection = aboutPods(metadata.namespace, readSelector(spec.podSelector));
    return distinct(types).map((type) => {
      const direction = type === 'Ingress' ? 'ingress' : 'egress';
      return Object.assign(draftOf(direction, spec[direction] ?? []), selection);
    });
  },
};
