import { Slots } from '@reeve/runtime';
import * as z from 'zod';
import type { KubeClient } from './client.ts';

/** Without `namespace`, in every namespace. `resource` may name a subresource after a slash. */
export type Access = { verb: string; group: string; resource: string; namespace?: string; name?: string };

const REVIEWS_AT_A_TIME = 8;
const answerSchema = z.object({ allowed: z.boolean() });

/** Asks the API server what one ServiceAccount may do, each question once. */
export class AccountAccess {
  readonly #kube: KubeClient;
  readonly #subject: { user: string; groups: string[] };
  readonly #slots = new Slots(REVIEWS_AT_A_TIME);
  readonly #answers = new Map<string, Promise<boolean>>();

  constructor(kube: KubeClient, namespace: string, account: string) {
    this.#kube = kube;
    this.#subject = {
      user: `system:serviceaccount:${namespace}:${account}`,
      groups: ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated'],
    };
  }

  async missing<T extends Access>(wanted: T[]): Promise<T[]> {
    const allowed = await Promise.all(wanted.map((each) => this.#allows(each)));
    return wanted.filter((_, index) => !allowed[index]);
  }

  #allows({ verb, group, resource: path, namespace, name }: Access): Promise<boolean> {
    const [resource, subresource] = path.split('/');
    const resourceAttributes = { verb, group, resource, subresource, namespace, name };
    const review = async (): Promise<boolean> => {
      const kind = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview' };
      const { status } = await this.#kube.create({
        ...kind,
        metadata: {},
        spec: { ...this.#subject, resourceAttributes },
      });
      return answerSchema.parse(status).allowed;
    };
    const question = JSON.stringify(resourceAttributes);
    const answer = this.#answers.get(question) ?? this.#slots.run(review);
    this.#answers.set(question, answer);
    return answer;
  }
}

export const resourceName = ({ group, resource }: Access): string =>
  group ? resource.replace(/^[^/]*/, (plural) => `${plural}.${group}`) : resource;

/** Such as `get, list secrets in team-a; update deployments.apps`. */
export function describeAccess(accesses: Access[]): string {
  const verbs = new Map<string, Set<string>>();
  for (const access of accesses) {
    const { name, namespace, verb } = access;
    const what = `${resourceName(access)}${name ? ` ${name}` : ''}${namespace ? ` in ${namespace}` : ''}`;
    verbs.set(what, (verbs.get(what) ?? new Set<string>()).add(verb));
  }
  return [...verbs].map(([what, each]) => `${[...each].join(', ')} ${what}`).join('; ');
}
