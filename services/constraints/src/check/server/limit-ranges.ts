import { kindKey, type KubeObject } from '@reeve/api';
import type { Json, JsonObject } from '@reeve/json';
import { compareQuantities, formatQuantity, multiplyQuantity, type Quantity } from '@reeve/units';
import { containersOf, madeAt, objectAt, objectsAt, pointerOf, textAt } from '../fields.ts';
import type { Finding, Origin } from '../finding.ts';
import { isPod } from '../workload.ts';
import { amountsAt, podAmounts, type Amounts } from './amounts.ts';

const originOf = ({ metadata: { namespace, name = '' } }: KubeObject): Origin => ({
  group: '',
  kind: 'LimitRange',
  namespace,
  name,
});

/** Gives the Pod's containers the defaults that they lack, and says which those were. */
export function applyLimitDefaults(pod: KubeObject, range: KubeObject): Finding[] {
  const limits = objectsAt(range, 'spec', 'limits').filter(({ type }) => type === 'Container');
  const notes: string[] = [];
  for (const { container, isInit } of containersOf(pod.spec)) {
    for (const [noun, field] of Object.entries({ request: 'defaultRequest', limit: 'default' })) {
      const defaults = Object.fromEntries(limits.flatMap((limit) => Object.entries(objectAt(limit, field))));
      const own = objectAt(container, 'resources', `${noun}s`);
      const lacking = Object.keys(defaults).filter((name) => !Object.hasOwn(own, name));
      if (lacking.length === 0) continue;
      madeAt(container, 'resources')[`${noun}s`] = { ...defaults, ...own };
      notes.push(
        `${lacking.sort().join(', ')} ${noun} for ${isInit ? 'init ' : ''}container ${textAt(container, 'name')}`,
      );
    }
  }
  if (notes.length === 0) return [];
  madeAt(pod.metadata, 'annotations')['kubernetes.io/limit-ranger'] = `LimitRanger plugin set: ${notes.join('; ')}`;
  const message = `sets ${notes.join('; ')}`;
  return [{ outcome: 'mutate', origin: originOf(range), summary: 'A LimitRange fills in resources.', message }];
}

/** What one entry of a LimitRange is held against. `path` is that of its `resources`, where it has its own. */
interface Consumer {
  requests: Amounts;
  limits: Amounts;
  path?: string;
}

type Breach = Pick<Finding, 'message' | 'path' | 'cures'>;

const consumerAt = (holder: Json | undefined, path: string): Consumer => ({
  requests: amountsAt(holder, 'resources', 'requests'),
  limits: amountsAt(holder, 'resources', 'limits'),
  path: `${path}/resources`,
});

function consumersOf(object: KubeObject, type: string): Consumer[] {
  const spec = objectAt(object, 'spec');
  if (type === 'PersistentVolumeClaim') return kindKey(object) === type ? [consumerAt(spec, '/spec')] : [];
  if (!isPod(object)) return [];
  if (type === 'Pod') return [{ requests: podAmounts(spec, 'requests'), limits: podAmounts(spec, 'limits') }];
  return type === 'Container' ? containersOf(spec).map(({ container, path }) => consumerAt(container, path)) : [];
}

function boundBreaches(limit: JsonObject, side: 'min' | 'max', consumer: Consumer): Breach[] {
  const type = textAt(limit, 'type');
  const required = side === 'min' || type === 'PersistentVolumeClaim' ? 'requests' : 'limits';
  return [...amountsAt(limit, side)].flatMap(([name, bound]) =>
    (['requests', 'limits'] as const).flatMap((which): Breach[] => {
      const amount = consumer[which].get(name);
      if (amount ? compareQuantities(amount, bound) !== (side === 'min' ? -1 : 1) : which !== required) return [];
      const [noun, value] = [which.slice(0, -1), formatQuantity(bound)];
      const fact = amount ? `${noun} is ${formatQuantity(amount)}` : `no ${noun} is specified`;
      const path = consumer.path && consumer.path + pointerOf([which, name]);
      const message = `${side}imum ${name} usage per ${type} is ${value}, but ${fact}`;
      return [{ message, path, cures: path ? [{ op: 'add', path, value }] : undefined }];
    }),
  );
}

function ratioBreaches(limit: JsonObject, { requests, limits, path }: Consumer): Breach[] {
  const isSet = (amount: Quantity | undefined): amount is Quantity => Boolean(amount?.digits);
  return [...amountsAt(limit, 'maxLimitRequestRatio')].flatMap(([name, ratio]) => {
    const [request, most] = [requests.get(name), limits.get(name)];
    if (isSet(request) && isSet(most) && compareQuantities(most, multiplyQuantity(request, ratio)) <= 0) return [];
    const fact =
      isSet(request) && isSet(most)
        ? `the limit is ${formatQuantity(most)} and the request ${formatQuantity(request)}`
        : 'the request or the limit is not specified';
    const type = textAt(limit, 'type');
    return { path, message: `${name} max limit to request ratio per ${type} is ${formatQuantity(ratio)}, but ${fact}` };
  });
}

/** Holds a Pod or a PersistentVolumeClaim to the range's bounds. */
export function limitViolations(object: KubeObject, range: KubeObject): Finding[] {
  const breaches = objectsAt(range, 'spec', 'limits').flatMap((limit) =>
    consumersOf(object, textAt(limit, 'type')).flatMap((consumer) => [
      ...boundBreaches(limit, 'min', consumer),
      ...boundBreaches(limit, 'max', consumer),
      ...ratioBreaches(limit, consumer),
    ]),
  );
  const summary = 'Its resources are outside a LimitRange.';
  return breaches.map((breach) => ({ outcome: 'deny', origin: originOf(range), summary, ...breach }));
}

/** The API server refuses these, and a LimitRange's default limit is the usual way to get one. */
export function requestsOverLimits(pod: KubeObject): Finding[] {
  return consumersOf(pod, 'Container').flatMap(({ requests, limits, path = '' }) =>
    [...requests].flatMap(([name, request]): Finding[] => {
      const most = limits.get(name);
      if (!most || compareQuantities(request, most) <= 0) return [];
      const value = formatQuantity(request);
      const summary = `The ${name} request of ${value} is over the limit of ${formatQuantity(most)}.`;
      const limit = path + pointerOf(['limits', name]);
      return [{ outcome: 'deny', summary, path: limit, cures: [{ op: 'add', path: limit, value }] }];
    }),
  );
}
