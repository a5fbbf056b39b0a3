import { labelSelectorSchema, type LabelSelector } from '@reeve/api';
import * as z from 'zod';
import { counted, distinct, type Adapter, type Draft } from './adapter.ts';
import { describePort, DIRECTIONS, type Direction } from './network-policy.ts';
import { aboutPods, NOTHING, readSelector } from './selection.ts';

const texts = z.array(z.string()).default([]);
const cidrSets = z.array(z.object({ cidr: z.string().optional() })).default([]);
const portSchema = z.object({
  port: z.union([z.string(), z.int()]).optional(),
  endPort: z.int().optional(),
  protocol: z.string().default('ANY'),
});
const knownFields = z.object({
  fromEntities: texts,
  toEntities: texts,
  fromCIDR: texts,
  toCIDR: texts,
  fromCIDRSet: cidrSets,
  toCIDRSet: cidrSets,
  toFQDNs: z.array(z.object({ matchName: z.string().optional(), matchPattern: z.string().optional() })).default([]),
  toPorts: z
    .array(z.object({ ports: z.array(portSchema).default([]), rules: z.record(z.string(), z.unknown()).default({}) }))
    .default([]),
});
const ruleSchema = z
  .record(z.string(), z.unknown())
  .transform((rule): object => ({ ...rule, isEmpty: Object.keys(rule).length === 0 }))
  .pipe(knownFields.extend({ isEmpty: z.boolean() }));
const rulesSchema = z.array(ruleSchema).default([]);
const specSchema = z.object({
  endpointSelector: z.unknown().optional(),
  nodeSelector: z.unknown().optional(),
  ingress: rulesSchema,
  ingressDeny: rulesSchema,
  egress: rulesSchema,
  egressDeny: rulesSchema,
});
const policySchema = z.object({ spec: specSchema.optional(), specs: z.array(specSchema).default([]) });
type Rule = z.infer<typeof ruleSchema>;
type Spec = z.infer<typeof specSchema>;
type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

const NAMESPACE_LABEL = 'io.cilium.k8s.namespace.labels.';

/** Cilium gives an endpoint its Pod's labels, its namespace's, and some of its own. */
function classify(written: string): { key: string; of: 'pod' | 'namespace' | 'unknown' } {
  const key = written.replace(/^(k8s|any)[:.]/, '');
  if (key === 'io.kubernetes.pod.namespace') return { key: 'kubernetes.io/metadata.name', of: 'namespace' };
  if (key.startsWith(NAMESPACE_LABEL)) return { key: key.slice(NAMESPACE_LABEL.length), of: 'namespace' };
  return { key, of: key.startsWith('io.cilium.k8s.policy.') ? 'unknown' : 'pod' };
}

/** A requirement of the ServiceAccount or the cluster is taken to hold. One of a `reserved:` identity fits no Pod. */
function selectionOf(
  { endpointSelector = {}, nodeSelector }: Spec,
  home: string | undefined,
): ReturnType<typeof aboutPods> {
  if (nodeSelector !== undefined) return aboutPods(home, NOTHING, NOTHING);
  const selector = labelSelectorSchema.safeParse(endpointSelector).data;
  if (!selector) return aboutPods(home, NOTHING);
  const about = (subject: 'pod' | 'namespace'): LabelSelector => {
    const keyFor = (written: string): string[] =>
      [classify(written)].flatMap(({ key, of }) => (of === subject ? key : []));
    const labels = Object.entries(selector.matchLabels ?? {}).flatMap(([written, value]) =>
      keyFor(written).map((key) => [key, value] as const),
    );
    const expressions = (selector.matchExpressions ?? []).flatMap((each): Requirement[] =>
      keyFor(each.key).map((key) => ({ ...each, key })),
    );
    return {
      matchLabels: Object.fromEntries(labels),
      ...(expressions.length > 0 && { matchExpressions: expressions }),
    };
  };
  return aboutPods(home, readSelector(about('pod')), readSelector(about('namespace')));
}

const portsOf = (rules: Rule[]): string[] =>
  distinct(rules.flatMap(({ toPorts }) => toPorts.flatMap(({ ports }) => ports.map(describePort))));

function draftOf(direction: Direction, allowing: Rule[], denying: Rule[]): Draft {
  const { constraintType, traffic, remediationHint } = DIRECTIONS[direction];
  const rules = [...allowing, ...denying];
  const each = (read: (rule: Rule) => (string | undefined)[]): string[] =>
    distinct(rules.flatMap(read).filter((text) => text !== undefined));
  const denies = denying.length > 0 || allowing.length === 0;
  return {
    constraintType,
    effect: denies ? 'deny' : 'restrict',
    severity: denies ? 'Critical' : 'Warning',
    summary: `It governs ${traffic} with ${counted(allowing.length, 'allow rule')} and ${counted(denying.length, 'deny rule')}.`,
    remediationHint: denying.length > 0 ? 'A deny rule outweighs every allow rule: have it narrowed.' : remediationHint,
    ports: portsOf(allowing),
    details: {
      allowRuleCount: allowing.length,
      denyRuleCount: denying.length,
      ports: portsOf(rules),
      deniedPorts: portsOf(denying),
      // To Cilium, an empty rule allows nothing.
      allowsAllPorts: allowing.some((rule) => rule.toPorts.length === 0 && !rule.isEmpty),
      entities: each(({ fromEntities, toEntities }) => [...fromEntities, ...toEntities]),
      cidrs: each((rule) => [
        ...rule.fromCIDR,
        ...rule.toCIDR,
        ...[...rule.fromCIDRSet, ...rule.toCIDRSet].map(({ cidr }) => cidr),
      ]),
      fqdns: each(({ toFQDNs }) => toFQDNs.map(({ matchName, matchPattern }) => matchName ?? matchPattern)),
      l7Types: each(({ toPorts }) => toPorts.flatMap((port) => Object.keys(port.rules))),
    },
  };
}

export const cilium: Adapter = {
  name: 'cilium',
  claims: ['ciliumnetworkpolicies.cilium.io', 'ciliumclusterwidenetworkpolicies.cilium.io'],
  parse(object) {
    const { spec, specs } = policySchema.parse(object);
    if (!spec && specs.length === 0) throw new Error('it has neither spec nor specs');
    const parts = [
      ...(spec ? [{ spec, suffix: '' }] : []),
      ...specs.map((each, at) => ({ spec: each, suffix: `-${at}` })),
    ];
    return parts.flatMap(({ spec: each, suffix }) => {
      const ruled = (['ingress', 'egress'] as const).filter(
        (direction) => each[direction].length + each[`${direction}Deny`].length > 0,
      );
      const selection = selectionOf(each, object.metadata.namespace);
      return (ruled.length > 0 ? ruled : (['ingress'] as const)).map((direction) => ({
        ...draftOf(direction, each[direction], each[`${direction}Deny`]),
        ...selection,
        part: direction + suffix,
      }));
    });
  },
};
