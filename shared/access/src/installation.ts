import type { KubeObject } from '@reeve/api';
import { Bus } from '@reeve/bus';
import {
  installNames,
  parseEndpoint,
  type Endpoint,
  type EndpointName,
  type InstallNames,
  type NatsUser,
} from '@reeve/install';
import { openCluster, type ClusterAccess, type Identity, type KubeClient } from '@reeve/kube';
import { Lifetime, messageOf } from '@reeve/runtime';
import * as z from 'zod';
import { forwardPort } from './port-forward.ts';
import { findReadyPod } from './ready-pod.ts';

export interface InstallationOptions extends ClusterAccess {
  names: Parameters<typeof installNames>[0];
  /** Told of each connection that a port-forward could not carry. */
  onForwardError(error: Error): void;
}

export interface NatsAccess {
  url: string;
  user: string;
  password: string;
  /** Present when NATS has TLS and a CA of its own. */
  ca?: string;
}

const decoded = z.base64().transform((text) => Buffer.from(text, 'base64').toString());
const credentialsSchema = z.object({ user: decoded, password: decoded, 'ca.crt': decoded.optional() });

/** One installation of Reeve, as seen from outside the cluster by whoever holds a kubeconfig. */
export class Installation {
  readonly kube: KubeClient;
  readonly names: InstallNames;
  /** The namespace of the kubeconfig's context. */
  readonly contextNamespace: string;
  readonly identity: () => Promise<Identity>;
  /** Ends with `close`. */
  readonly lifetime = new Lifetime();
  /** Whether `reach` has opened a port-forward, which lasts only as long as this process. */
  isForwarding = false;
  readonly #options: InstallationOptions;

  constructor(options: InstallationOptions) {
    this.#options = options;
    this.names = installNames(options.names);
    const cluster = openCluster(options, { userAgent: 'reeve-cli' });
    this.kube = cluster.kube;
    this.contextNamespace = cluster.namespace;
    this.identity = () => cluster.identity();
    this.lifetime.onEnd(() => cluster.close());
  }

  /** A URL that works from this machine until `close`: the published one, or the near end of a port-forward. */
  async reach(name: EndpointName): Promise<string> {
    const endpoint = await this.#endpoint(name);
    if ('url' in endpoint) return endpoint.url;
    const target = (): ReturnType<typeof findReadyPod> => findReadyPod(this.kube, this.names.namespace, endpoint);
    await target();
    const onError = (error: Error): void => this.#options.onForwardError(error);
    const port = await forwardPort({ access: this.#options, target, onError }, this.lifetime);
    this.isForwarding = true;
    // NATS's certificate has the name `localhost` for this purpose.
    return name === 'nats' ? `nats://localhost:${port}` : `http://127.0.0.1:${port}`;
  }

  /** Whoever may read a NATS user's Secret may act as that user. */
  async natsAccess(user: NatsUser): Promise<NatsAccess> {
    const url = await this.reach('nats');
    const { namespace } = this.names;
    const name = this.names.natsSecret(user);
    const secret = await this.kube.get({ apiVersion: 'v1', kind: 'Secret', namespace, name });
    const data = credentialsSchema.safeParse(secret?.data).data;
    const problem = secret ? 'must have the keys "user" and "password"' : 'does not exist';
    if (!data) throw new Error(`the Secret ${namespace}/${name} ${problem}`);
    return { url, user: data.user, password: data.password, ca: data['ca.crt'] || undefined };
  }

  /** Rejects if the first attempt fails. A connection that is lost later is made again, and `onTrouble` is told why not. */
  async connect(user: NatsUser, onTrouble?: (problem: string) => void): Promise<Bus> {
    const access = await this.natsAccess(user);
    const failed = new AbortController();
    let connected = false;
    const warn = (fields: unknown, message?: unknown): void => {
      if (connected) onTrouble?.(`${String(message)}: ${JSON.stringify(fields)}`);
      failed.abort();
    };
    const bus = new Bus({ ...access, name: 'reeve-cli', log: { info: () => undefined, warn } });
    this.lifetime.onEnd(() => bus.close());
    await bus.awaitConnection(failed.signal);
    bus.session();
    connected = true;
    return bus;
  }

  /** Rejects when the cluster has no install of this name. */
  async requireInstalled(): Promise<void> {
    await this.#endpoints();
  }

  close(): Promise<void> {
    return this.lifetime.end();
  }

  async #endpoints(): Promise<{ what: string; configMap: KubeObject }> {
    const { namespace, endpoints: name } = this.names;
    const what = `the ConfigMap ${namespace}/${name}`;
    const configMap = await this.kube.get({ apiVersion: 'v1', kind: 'ConfigMap', namespace, name });
    if (!configMap) {
      throw new Error(`${what} does not exist: if Reeve is installed here, pass --install-name or --install-namespace`);
    }
    return { what, configMap };
  }

  async #endpoint(key: EndpointName): Promise<Endpoint> {
    const { what, configMap } = await this.#endpoints();
    const text = z.record(z.string(), z.string()).safeParse(configMap.data).data?.[key];
    if (!text) throw new Error(`${what} has no key "${key}": that service is switched off`);
    try {
      return parseEndpoint(key, text);
    } catch (cause) {
      throw new Error(`cannot use the key "${key}" of ${what}: ${messageOf(cause)}`, { cause });
    }
  }
}
