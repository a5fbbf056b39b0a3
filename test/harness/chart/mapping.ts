import type { KubeClient } from '@reeve/kube';

const selects = (selector, { metadata }) =>
  Object.entries(selector).every(([key, value]) => metadata.labels?.[key] === value);

/**
 * The one way in which a Pod is changed to run on this machine. Mount paths move under a folder, Services' and Pods'
 * host names become `localhost`, "every interface" becomes loopback, and each container port becomes a free one.
 */
export class Mapping {
  readonly #ports = new Map<string, number>();
  readonly #freePort: () => Promise<number>;
  #pods = [];
  #services = [];

  constructor(freePort: () => Promise<number>) {
    this.#freePort = freePort;
  }

  /** Learns the namespace's Pods and Services, and gives the Pods. */
  async refresh(kube: KubeClient, namespace: string) {
    this.#pods = await kube.list({ apiVersion: 'v1', kind: 'Pod', namespace });
    this.#services = await kube.list({ apiVersion: 'v1', kind: 'Service', namespace });
    for (const { metadata, spec } of this.#pods) {
      for (const { containerPort } of spec.containers[0].ports ?? []) {
        const key = `${metadata.name}:${containerPort}`;
        if (!this.#ports.has(key)) this.#ports.set(key, await this.#freePort());
      }
    }
    return this.#pods;
  }

  /** Throws unless the Pod declares the port, which is given by name or by number. */
  port(pod, port: string | number): number {
    const declared = pod.spec.containers[0].ports.find(({ name, containerPort }) =>
      [name, containerPort].includes(port),
    );
    if (!declared) throw new Error(`${pod.metadata.name} has no port ${port}`);
    return this.#ports.get(`${pod.metadata.name}:${declared.containerPort}`)!;
  }

  /** Where a Service's port leads, by its selector and target port. */
  backends(serviceName: string, port: number) {
    const service = this.#services.find(({ metadata }) => metadata.name === serviceName);
    const target = service?.spec.ports.find((each) => each.port === port)?.targetPort;
    if (!target) throw new Error(`there is no Service ${serviceName} with port ${port}`);
    const pods = this.#pods.filter((pod) => selects(service.spec.selector, pod));
    return pods.map((pod) => ({ pod, port: this.port(pod, target), clusterIP: service.spec.clusterIP }));
  }

  /** Rewrites an argument, a variable's value or a mounted file of a Pod whose files lie under `root`. */
  text(pod, root: string, text: string): string {
    const paths = ['/app', ...pod.spec.containers[0].volumeMounts.map(({ mountPath }) => mountPath)];
    const host = new RegExp(`(?:([-\\w]+)\\.)?([-\\w]+)\\.${pod.metadata.namespace}\\.svc:(\\d+)`, 'g');
    return text
      .replace(new RegExp(`(?<=^|")(${paths.join('|')})(?=[/"]|$)`, 'g'), (found) => root + found)
      .replace(/0\.0\.0\.0:(\d+)/g, (_, port) => `127.0.0.1:${this.port(pod, Number(port))}`)
      .replace(host, (found, hostname, service, port) => {
        const backend = this.backends(service, Number(port)).find(
          ({ pod: { spec } }) => !hostname || (spec.hostname === hostname && spec.subdomain === service),
        );
        if (!backend) throw new Error(`no Pod answers at ${found}`);
        return `localhost:${backend.port}`;
      });
  }

  variable(pod, root: string, name: string, value: string): string {
    if (name.endsWith('_PORT')) return String(this.port(pod, Number(value)));
    if (name === 'REEVE_LISTEN_HOST' && value === '') return '127.0.0.1';
    return this.text(pod, root, value);
  }
}
