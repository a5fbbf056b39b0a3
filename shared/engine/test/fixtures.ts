import { compileSelector, splitApiVersion } from '@reeve/api';
import { compilePolicy, selectsKind } from '../src/index.ts';

const KINDS = [
  ...['ConfigMap', 'Secret', 'Pod', 'Service', 'Namespace', 'Node'].map((kind) => ({ group: '', kind })),
  { group: 'apps', kind: 'Deployment' },
  { group: 'example.com', kind: 'Service' },
];

const pluralOf = (kind) => `${kind.toLowerCase()}s`;

export function object(kind, path, fields = {}) {
  const [name, namespace] = path.split('/').reverse();
  const metadata = { name, ...(namespace && { namespace }), ...fields.metadata };
  return { apiVersion: kind === 'Deployment' ? 'apps/v1' : 'v1', kind, ...fields, metadata };
}

export function inputOf(trigger, request?, subresource = '') {
  const { kind, metadata } = trigger;
  const resource = { ...splitApiVersion(trigger.apiVersion ?? 'v1'), kind, plural: pluralOf(kind), subresource };
  return { resource, namespace: metadata.namespace ?? '', name: metadata.name, object: trigger, request };
}

/** Lookups over a list of objects. `paths` answers calls, URLs, global entries and images.
 * `asked` records the reads; with `slow`, every answer is a promise. */
export function cluster(objects = [], { slow = false, paths = {}, seed = 'seed', settings = undefined } = {}) {
  const asked = [];
  const answer = (value, question?) => {
    if (question) asked.push(question);
    return slow ? Promise.resolve(value) : value;
  };
  const ofKind = ({ kind, apiVersion }) => objects.filter((o) => o.kind === kind && o.apiVersion === apiVersion);
  return {
    asked,
    get(ref, subresource) {
      const found = ofKind(ref).find(
        ({ metadata }) => metadata.name === ref.name && metadata.namespace === ref.namespace,
      );
      return answer(subresource ? paths[`${ref.name}/${subresource}`] : found, `get ${ref.kind} ${ref.name}`);
    },
    list({ namespace, selector = {}, ...kind }) {
      const selects = compileSelector(selector);
      const found = ofKind(kind).filter(
        ({ metadata }) => selects(metadata.labels) && (namespace ?? metadata.namespace) === metadata.namespace,
      );
      return answer(found, `list ${kind.kind} ${namespace ?? '*'}`);
    },
    call: ({ method, path, body }) => answer(method === 'POST' ? body : paths[path], `${method} ${path}`),
    http({ method, url, body }) {
      const data = method === 'POST' ? body : paths[url];
      return answer({ status: data === undefined ? 404 : 200, body: JSON.stringify(data ?? {}) }, `${method} ${url}`);
    },
    globalEntry: (name, projection) => answer(paths[projection ? `${name}.${projection}` : name], `global ${name}`),
    image: (reference) => answer(paths[reference], `image ${reference}`),
    settings: settings && (() => settings),
    isNamespaced: ({ kind }) => answer(kind !== 'Namespace' && kind !== 'Node'),
    resolveKinds: (selector) =>
      answer(
        KINDS.filter((kind) =>
          selectsKind(selector, { ...kind, version: 'v1', plural: pluralOf(kind.kind), subresource: '' }),
        ).map(({ group, kind }) => ({
          apiVersion: group ? `${group}/v1` : 'v1',
          kind,
          plural: pluralOf(kind),
        })),
      ),
    now() {
      asked.push('now');
      return Date.UTC(2030, 0, 2);
    },
    seed: () => seed,
  };
}

export const OUTPUT = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'out' };

/** One rule, triggered by Pods, that generates a ConfigMap unless `rule` says otherwise. */
export function policyOf(rule = {}, { namespace, ...spec } = {}) {
  const defaults = {
    name: 'rule',
    match: { any: [{ resources: { kinds: ['Pod'] } }] },
    ...(!rule.mutate && Object.keys(rule.validate ?? {}).length === 0 && { generate: OUTPUT }),
  };
  return {
    apiVersion: 'kyverno.io/v1',
    kind: namespace ? 'Policy' : 'ClusterPolicy',
    metadata: { name: 'policy', namespace },
    spec: { background: false, rules: [{ ...defaults, ...rule }], ...spec },
  };
}

export function ruleOf(rule, spec?) {
  const compilation = compilePolicy(policyOf(rule, spec));
  if (!compilation.ok) throw new Error(JSON.stringify(compilation.problems));
  return compilation.policy.rules[0];
}

export const POD = object('Pod', 'team/web', {
  metadata: { labels: { app: 'web', tier: 'app' } },
  spec: {
    priority: 3,
    containers: [
      { name: 'main', image: 'nginx' },
      { name: 'side', image: 'reg.io:5000/a/b@sha256:ff' },
    ],
  },
});

export function podWith(annotations) {
  return { ...POD, metadata: { ...POD.metadata, annotations } };
}

/** What `value` becomes in a generated object, or `{ error }`. */
export function render(value, { context, trigger = POD, request, lookups = cluster(), namespace } = {}) {
  const rule = ruleOf({ context, generate: { ...OUTPUT, data: { value } } }, { namespace });
  const read = (outcome) =>
    outcome.status === 'pass' ? outcome.value.desired[0].object.value : { error: outcome.message };
  const outcome = rule.action.evaluate(inputOf(trigger, request), lookups);
  return outcome instanceof Promise ? outcome.then(read) : read(outcome);
}

function freeze(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

/** The fields of a frozen target after `mutate`, or `{ error }`. */
export function patched(mutate, fields, { kind = 'Pod', trigger = POD } = {}) {
  const target = freeze(object(kind, 'team/target', fields));
  const targets = [{ apiVersion: target.apiVersion, kind, namespace: 'team', name: 'target' }];
  const { value } = ruleOf({ mutate: { targets, ...mutate } }).action.evaluate(inputOf(trigger), cluster([target]));
  if (value.errors.length > 0) return { error: value.errors[0] };
  const { apiVersion, kind: sameKind, metadata, ...rest } = value.targets[0]?.after ?? target;
  const { name, namespace, ...others } = metadata;
  return Object.keys(others).length > 0 ? { metadata: others, ...rest } : rest;
}
