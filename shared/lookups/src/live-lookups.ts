import { randomUUID } from 'node:crypto';
import { after, type EngineSettings, type Eventually, type Lookups } from '@reeve/engine';
import type { Images } from '@reeve/images';
import { canonicalJson, type Json } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import { callApiServer } from './api-call.ts';
import type { EntryData } from './global-context/entry-data.ts';
import { readEntryOnce } from './global-context/read-once.ts';
import { kindLookups } from './kinds.ts';
import type { ObjectCache } from './object-cache.ts';
import type { SecretValues } from './secret-values.ts';

/** What a process has for answering lookups. Without the caches, as in a command, everything is read live. */
export interface LookupSources {
  kube: KubeClient;
  http: Lookups['http'];
  images?: Images;
  configuration?: { current: EngineSettings };
  cache?: ObjectCache;
  globalEntries?: { get(name: string): EntryData | undefined };
}

export interface Occasion {
  /** Milliseconds since the epoch; the time of the first question, if left out. */
  now?: number;
  seed?: string;
  /** Lookups that are unanswered this long after the port was made fail. */
  withinMs?: number;
  /** Is shown each Secret that is read. */
  secrets?: SecretValues;
}

type Ask<T> = (client: KubeClient, gaveUp?: AbortSignal) => Eventually<T>;

class Overdue extends Error {}

function failAfter<T>(answer: Promise<T>, ms: number, call?: AbortController): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new Overdue('a lookup was not answered in time'));
      call?.abort();
    }, ms);
    void answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * The engine's port for one review or one run. Each question is sent once, so that every rule sees the same, and what
 * a cache holds is answered without a promise.
 */
export function liveLookups(sources: LookupSources, occasion: Occasion = {}): Lookups {
  const { kube, cache, globalEntries, configuration, images } = sources;
  const deadline = occasion.withinMs && performance.now() + occasion.withinMs;
  let { now, seed } = occasion;
  let answers: Map<string, Promise<unknown>> | undefined;

  const inTime = <T>(answer: Eventually<T>): Eventually<T> =>
    deadline && answer instanceof Promise ? failAfter(answer, deadline - performance.now()) : answer;
  // A call that outlived its question would keep its place in the client's queue, which then grows without end.
  const send = <T>(ask: Ask<T>): Promise<T> => {
    if (!deadline) return Promise.resolve(ask(kube));
    const call = new AbortController();
    return failAfter(
      Promise.resolve(ask(kube.within({ signal: call.signal }), call.signal)),
      deadline - performance.now(),
      call,
    );
  };
  const once = <T>(question: Parameters<typeof canonicalJson>[0], ask: Ask<T>): Promise<T> => {
    const key = canonicalJson(question);
    const answer = ((answers ??= new Map()).get(key) as Promise<T> | undefined) ?? send(ask);
    answers.set(key, answer);
    return answer;
  };
  const fromRegistry = <T>(
    image: string,
    question: Json,
    ask: (source: Images, gaveUp?: AbortSignal) => Promise<T>,
  ): Promise<T> => {
    if (!images) throw new Error(`cannot look up the image ${image}: no registry is within reach here`);
    return once(question, (_, gaveUp) => ask(images, gaveUp)).catch((error: unknown) => {
      throw error instanceof Overdue ? new Error(`the registry of ${image} did not answer in time`) : error;
    });
  };
  const noticed = <T extends Parameters<SecretValues['notice']>[0]>(value: T): T => {
    occasion.secrets?.notice(value);
    return value;
  };

  return {
    get: (ref, subresource) =>
      (subresource ? undefined : cache?.get(ref)) ??
      once(['get', ref, subresource ?? ''], (client) => client.get(ref, subresource).then(noticed)),
    list: (query) => once(['list', query], async (client) => (await client.list(query)).map(noticed)),
    call: (call) => once(['call', { ...call }], (client) => callApiServer(client, call).then(noticed)),
    http: (call) =>
      once(['http', { ...call }], () => sources.http(call)).catch((error: unknown) => {
        // A silent service is the rule's error, which a `default` covers.
        if (!(error instanceof Overdue)) throw error;
        return { problem: error.message };
      }),
    globalEntry(name, projection) {
      const entry = globalEntries?.get(name);
      // A projection no longer shows that its values are a Secret's.
      const read = (data: EntryData): Eventually<Json | undefined> =>
        after(data.read(), (whole) => {
          noticed(whole);
          return data.read(projection);
        });
      if (entry) return inTime(read(entry));
      const loading = once(['entry', name], (client) => readEntryOnce(name, { ...sources, kube: client }));
      return loading.then((data) => data && read(data));
    },
    image: (image, access = {}) =>
      fromRegistry(image, ['image', image, access], (source, gaveUp) => source.metadataOf(image, access, gaveUp)),
    registry: images && {
      digestOf: (image, access) =>
        fromRegistry(image, ['digest', image, access], (source, gaveUp) => source.digestOf(image, access, gaveUp)),
      verify: (question) =>
        fromRegistry(question.image, ['verify', question], (source, gaveUp) => source.verify(question, gaveUp)),
    },
    isNamespaced: (kind) => inTime(kindLookups(kube.discovery).isNamespaced(kind)),
    resolveKinds: (selector) => inTime(kindLookups(kube.discovery).resolveKinds(selector)),
    now: () => (now ??= Date.now()),
    seed: () => (seed ??= randomUUID()),
    settings: configuration && (() => configuration.current),
  };
}
