import { createHash } from 'node:crypto';
import { KINDS, type KnownKind, type LabelSelector } from '@reeve/api';
import type { Configuration } from '@reeve/configuration';
import { TTL_SELECTOR } from '@reeve/deletion';
import { pinsImages } from '@reeve/engine';
import type { InstallNames } from '@reeve/install';
import { canonicalJson, type JsonObject } from '@reeve/json';
import { CHECK_PATHS, CLASSIC_KINDS, isMutating, pathOf, TTL_PATH } from '@reeve/webhooks';
import type { Settings } from '../settings.ts';
import type { Demand, MatchCondition } from './demand.ts';
import { inOrder, toWebhookRules } from './webhook-rules.ts';

export interface Registration {
  names: InstallNames;
  /** The certificates of the CAs. */
  authority: string;
  settings: Pick<Settings, 'webhookTimeout' | 'excludeBootstrapResources'>;
  /** From the ConfigMap. */
  selectors: Configuration['webhooks'];
  /** From the ConfigMap, for the webhooks that classic policies share. */
  conditions: readonly MatchCondition[];
}

export type Webhook = JsonObject & { name: string };

const MAX_NAME_LENGTH = 253;
const MAX_TIMEOUT_SECONDS = 30;

/** A node cannot join without these, and Reeve cannot start without a node. */
const BOOTSTRAP_CONDITION: MatchCondition = {
  name: 'kyverno-exclude-bootstrap-resources',
  expression: [
    ['', 'nodes'],
    ['certificates.k8s.io', 'certificatesigningrequests'],
  ]
    .map(([group, resource]) => `!(request.resource.group == "${group}" && request.resource.resource == "${resource}")`)
    .join(' && '),
};

const bootstrapConditions = ({ settings }: Registration): MatchCondition[] =>
  settings.excludeBootstrapResources ? [BOOTSTRAP_CONDITION] : [];

const unlessEmpty = <T>(list: T[] | undefined): T[] | undefined => (list?.length ? list : undefined);

/** What passes all of them, written as the API server stores it. */
function allOf(...selectors: (LabelSelector | undefined)[]): JsonObject {
  const labels = new Map<string, string>();
  const expressions = selectors.flatMap((selector) => selector?.matchExpressions ?? []);
  for (const [key, value] of selectors.flatMap((selector) => Object.entries(selector?.matchLabels ?? {}))) {
    if ((labels.get(key) ?? value) === value) labels.set(key, value);
    else expressions.push({ key, operator: 'In', values: [value] });
  }
  const stored = expressions.map((each) => ({ ...each, values: unlessEmpty(each.values) }));
  return {
    matchLabels: labels.size > 0 ? Object.fromEntries(labels) : undefined,
    matchExpressions: unlessEmpty([...new Map(stored.map((each) => [canonicalJson(each), each])).values()]),
  };
}

function outsideExempt({ exemptNamespaces }: InstallNames): LabelSelector {
  const key = 'kubernetes.io/metadata.name';
  return { matchExpressions: exemptNamespaces.map((namespace) => ({ key, operator: 'NotIn', values: [namespace] })) };
}

/** Every default is written out, here and below, so that what is stored equals what was sent. */
function callingAt(path: string, { names, authority }: Registration): JsonObject {
  const service = { namespace: names.namespace, name: names.service, path, port: 443 };
  return {
    admissionReviewVersions: ['v1'],
    clientConfig: { service, caBundle: Buffer.from(authority).toString('base64') },
  };
}

/** The one webhook that meets these demands, which are placed alike. */
export function webhookFor(demands: readonly [Demand, ...Demand[]], name: string, registration: Registration): Webhook {
  const { names, settings, selectors } = registration;
  const [first] = demands;
  const isClassic = first.family.kinds === CLASSIC_KINDS;
  const asked = demands.flatMap(({ policy }) => policy.timeoutSeconds ?? []);
  const timeout = Math.max(...asked, isClassic || asked.length === 0 ? settings.webhookTimeout : 1);
  const conditions = [
    ...(isClassic && !first.alone ? registration.conditions : first.conditions),
    ...(first.failurePolicy === 'Fail' ? bootstrapConditions(registration) : []),
  ];
  const reinvokes =
    isClassic ||
    demands.every(({ policy }) =>
      policy.rules.some((rule) => pinsImages(rule) || (rule.action.type === 'mutate' && rule.action.reinvoke)),
    );
  return {
    name,
    ...callingAt(
      pathOf(
        first.family,
        demands.map(({ policy }) => policy.ref),
        first,
      ),
      registration,
    ),
    rules: inOrder([
      ...toWebhookRules(demands.flatMap(({ interests }) => interests)),
      ...demands.flatMap(({ rules }) => rules),
    ]),
    failurePolicy: first.failurePolicy,
    matchPolicy: first.matchPolicy ?? 'Equivalent',
    matchConditions: unlessEmpty(conditions),
    namespaceSelector: allOf(first.namespaceSelector, selectors.namespaceSelector, outsideExempt(names)),
    objectSelector: allOf(first.objectSelector, selectors.objectSelector),
    sideEffects: 'NoneOnDryRun',
    timeoutSeconds: Math.min(timeout, MAX_TIMEOUT_SECONDS),
    reinvocationPolicy: isMutating(first.family) ? (reinvokes ? 'IfNeeded' : 'Never') : undefined,
  };
}

function nameOf(demand: Demand, sharing: readonly Demand[], { install }: InstallNames): string {
  const {
    family,
    failurePolicy,
    alone,
    audience,
    policy: { ref },
  } = demand;
  const shared = `${family.stem}.${install}.svc-${failurePolicy.toLowerCase()}`;
  if (alone) return [shared, 'finegrained', ref.namespace, ref.name].filter(Boolean).join('-');
  const hasRivals = sharing.some((other) => other.family === family && other.audience !== audience);
  return hasRivals ? `${shared}-${audience.slice(0, 8)}` : shared;
}

/** The same for the demands that share a webhook. */
export function groupOf({ family, failurePolicy, alone, audience, policy: { ref } }: Demand): string {
  return `${family.prefix} ${failurePolicy} ${alone ? `${ref.namespace}/${ref.name}` : audience}`;
}

/** By name, which is the order in which the API server calls those that mutate. */
export function resourceWebhooks(demands: readonly Demand[], registration: Registration): Webhook[] {
  const groups = new Map<string, [Demand, ...Demand[]]>();
  for (const demand of demands) {
    const key = groupOf(demand);
    if (!groups.get(key)?.push(demand)) groups.set(key, [demand]);
  }
  const firsts = [...groups.values()].map(([first]) => first).filter(({ alone }) => !alone);
  const webhooks = new Map<string, Webhook>();
  for (const [key, group] of [...groups].sort(([a], [b]) => (a < b ? -1 : 1))) {
    let name = nameOf(group[0], firsts, registration.names);
    // `a-b/c` and `a/b-c` give one name, and a single bad name would get the whole configuration refused.
    if (webhooks.has(name) || name.length > MAX_NAME_LENGTH) {
      name = `${name.slice(0, MAX_NAME_LENGTH - 16)}${createHash('sha256').update(key).digest('hex').slice(0, 16)}`;
    }
    webhooks.set(name, webhookFor(group, name, registration));
  }
  return [...webhooks.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

const isCleanup = ({ kind }: KnownKind): boolean => kind.endsWith('CleanupPolicy');

/** Kyverno names these two after the Service of its cleanup controller. */
const cleanupWebhookName = ({ install }: InstallNames): string => `${install}-cleanup-controller.${install}.svc`;

const CHECKED: Record<keyof typeof CHECK_PATHS, { stem?: string; selects(kind: KnownKind): boolean }> = {
  policies: {
    stem: 'validate-policy',
    selects: (kind) => kind.role === 'policy' && kind.family !== 'native' && !isCleanup(kind),
  },
  cleanup: { selects: isCleanup },
  exceptions: {
    stem: 'validate-exception',
    selects: ({ role, family }) => role === 'exception' && family === 'classic',
  },
  celExceptions: {
    stem: 'validate-cel-exception',
    selects: ({ role, family }) => role === 'exception' && family === 'cel',
  },
  globalContext: { stem: 'validate-global-context', selects: ({ role }) => role === 'context' },
};

/** The webhook that checks some of Reeve's own kinds. */
export function checkWebhook(what: keyof typeof CHECK_PATHS, registration: Registration): Webhook {
  const { names, settings } = registration;
  const operations = ['CREATE', 'UPDATE'] as const;
  const { stem } = CHECKED[what];
  const kinds = KINDS.filter((kind) => CHECKED[what].selects(kind));
  return {
    name: stem ? `${stem}.${names.install}.svc` : cleanupWebhookName(names),
    ...callingAt(CHECK_PATHS[what], registration),
    rules: toWebhookRules(
      kinds.map(({ group, plural }) => ({ group, version: '*', resource: plural, scope: '*', operations })),
    ),
    failurePolicy: 'Fail',
    matchPolicy: 'Equivalent',
    namespaceSelector: allOf(outsideExempt(names)),
    objectSelector: {},
    sideEffects: 'None',
    timeoutSeconds: settings.webhookTimeout,
  };
}

/** A webhook with all that the ConfigMap adds, for a dry run. */
export function probeWebhook(registration: Registration): Webhook {
  const { selectors, conditions } = registration;
  return {
    ...checkWebhook('policies', registration),
    namespaceSelector: allOf(selectors.namespaceSelector),
    objectSelector: allOf(selectors.objectSelector),
    matchConditions: unlessEmpty([...conditions, ...bootstrapConditions(registration)]),
  };
}

/** The webhook that warns of a TTL label that will not be honoured. It sees only objects that have the label. */
export function ttlWebhook(registration: Registration): Webhook {
  const everything = { apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], scope: '*' };
  return {
    ...checkWebhook('cleanup', registration),
    ...callingAt(TTL_PATH, registration),
    rules: [{ ...everything, operations: ['CREATE', 'UPDATE'] }],
    failurePolicy: 'Ignore',
    objectSelector: allOf(TTL_SELECTOR),
  };
}
