import { describeObject, refOf } from '@reeve/api';
import { parseConfiguration } from '@reeve/configuration';
import { PolicyCache } from '@reeve/policies';
import { InstallKey, parseRequest, policyToken, requestKey } from '@reeve/requests';
import { carryOut } from './carry-out.ts';
import { refTo, TestCluster } from './cluster.test-support.ts';
import { Fights } from './fights.ts';
import { PolicySource } from './policy-source.ts';
import { admittedInput, workFor } from './select/admitted.ts';
import { Screening } from './select/screening.ts';

export const KEY = new InstallKey(Buffer.alloc(32));
export const DEFINITION = 'CustomResourceDefinition clusterpolicies.kyverno.io';
export const TRIGGER = 'Pod team/web';
export const OUTPUT = 'ConfigMap team/out';
export const LABELLED = { metadata: { labels: { want: 'yes' } } };

export const matching = (resources = {}) => ({
  any: [{ resources: { kinds: ['Pod'], selector: { matchLabels: { want: 'yes' } }, ...resources } }],
});

/** A rule for labelled Pods that synchronises the output, unless told otherwise. */
export function generating(generate = {}, rest = {}) {
  const content = generate.clone || generate.cloneList ? {} : { data: { data: { size: 'small' } } };
  const place = generate.cloneList ? { namespace: 'team' } : refTo(OUTPUT);
  return {
    name: 'rule',
    match: matching(),
    generate: { ...place, synchronize: true, ...content, ...generate },
    ...rest,
  };
}

export const holding = (value) => ({ data: { data: { value } } });

/** One policy and one trigger, in a cluster, with what admission and a worker would do about them. */
export class Scene {
  cluster = new TestCluster();
  cache = new PolicyCache({ enablePolicyException: true });
  results = new Map();
  notes = [];
  undisturbed = false;
  listingHolds = false;
  sources = {};
  configuration = parseConfiguration({});
  now = Date.UTC(2030, 0, 1);
  fights = new Fights(() => this.now);
  #source = new PolicySource(this.cache);
  #generation = 0;

  constructor(rules = [generating()], spec = {}, kind = 'ClusterPolicy') {
    this.ref = { kind, name: 'policy' };
    this.feed = this.cache.sources.find(({ query }) => query.kind === kind);
    this.cluster.put(`CustomResourceDefinition ${this.feed.definition}`);
    this.cluster.put(TRIGGER, LABELLED);
    this.setRules(rules, spec);
  }

  get policy() {
    return this.cache.get(policyToken(this.ref))?.compiled;
  }

  /** With `unseen`, the worker's cache stays behind. */
  setRules(rules, { unseen, ...spec } = {}) {
    const metadata = { generation: ++this.#generation };
    const classic = rules && { background: false, rules };
    const stored = this.cluster.put(`${this.ref.kind} policy`, { metadata, spec: { ...classic, ...spec } });
    if (!unseen) this.feed.sink.put(stored);
    if (!this.policy) throw new Error(JSON.stringify(this.cache.get(policyToken(this.ref)).problems));
  }

  /** Stores a PolicyException, or with no `spec` removes it. */
  except(apiVersion, spec) {
    const { sink } = this.cache.sources.find(
      ({ query }) => query.kind === 'PolicyException' && query.apiVersion.startsWith(apiVersion.split('/')[0]),
    );
    const object = { apiVersion, kind: 'PolicyException', metadata: { namespace: 'team', name: 'exception' }, spec };
    if (spec) sink.put(object);
    else sink.remove(object);
  }

  deletePolicy() {
    this.cluster.remove(`${this.ref.kind} policy`);
    this.feed.sink.clear();
  }

  /** The work that admission publishes for an operation. */
  review(operation, { object = null, oldObject = null, user = 'dev', subresource = '' }, scope = {}) {
    const { kind, namespace, name } = refOf(object ?? oldObject);
    const review = { uid: 'review', operation, namespace, name, object, oldObject, userInfo: { username: user } };
    const input = admittedInput(review, {
      group: '',
      version: 'v1',
      kind,
      plural: `${kind.toLowerCase()}s`,
      subresource,
    });
    return workFor({ policy: this.policy, rules: this.policy.rules }, input, {
      screening: new Screening(this.cluster, this.cache.exceptions, (rule) =>
        this.notes.push(`${rule.name} cannot be evaluated`),
      ),
      key: KEY,
      backgroundUser: 'reeve',
      ledger: { covers: () => true },
      exemptNamespaces: ['kube-system'],
      configuration: { current: this.configuration },
      ...scope,
    });
  }

  /** Runs what admission publishes for an operation that has been stored. Resolves with the writes. */
  async admit(operation = 'CREATE', review = {}) {
    const writes = [];
    for (const { request } of await this.review(operation, { object: this.cluster.find(TRIGGER), ...review })) {
      writes.push(...(await this.#run({ ...request, createdAt: ++this.now })));
    }
    return writes;
  }

  /** Runs a request from the reconciler. Resolves with the writes, and then the error if it failed. */
  sync({ trigger = TRIGGER, ...fields } = {}) {
    const policy = {
      ...this.ref,
      uid: this.policy?.uid,
      generation: this.policy?.generation,
    };
    const base = { format: 1, id: 'sync', createdAt: ++this.now, cause: 'sync', rules: [] };
    return this.#run({ ...base, policy, trigger: refTo(trigger), ...fields });
  }

  async #run(request) {
    const log = [];
    const { results } = this;
    await carryOut({
      request: parseRequest(JSON.stringify(request)),
      applied: new Set(request.applied),
      kube: this.cluster,
      signal: new AbortController().signal,
      policies: this.#source,
      results: {
        get: async (key) => results.get(key),
        put: async (key, result) => void results.set(key, JSON.parse(JSON.stringify(result))),
        delete: async (key) => void results.delete(key),
      },
      key: KEY,
      sources: this.sources,
      configuration: { current: this.configuration },
      undisturbed: this.undisturbed,
      listingHolds: this.listingHolds,
      fights: this.fights,
      onWrite: ({ action, object }) => log.push(`${action} ${describeObject(object)}`),
      onNote: (rule, note) => this.notes.push(`${rule}: ${note}`),
    }).catch((error) => {
      this.retryAt = error.retryAt;
      log.push(`${error.terminal ? 'parked' : 'failed'}: ${error.message}`);
    });
    this.result = results.get(requestKey(request));
    return log;
  }
}

/** A scene in which the trigger has been admitted and its outputs made. */
export async function generated(rules?, prepare?) {
  const scene = new Scene(rules);
  prepare?.(scene.cluster);
  const writes = await scene.admit();
  if (writes.length === 0 || writes.some((write) => /^(failed|parked)/.test(write)))
    throw new Error(`the first run: [${writes}]`);
  return scene;
}
