import { canonicalJson } from '@reeve/json';
import { hasStatus, type KubeClient } from '@reeve/kube';
import { API_VERSION, type Decoration } from './stored-configurations.ts';
import type { Webhook } from './webhooks.ts';

const MAX_KEPT = 10_000;

/** Asks the API server in dry runs what it would refuse, since one fault gets a whole configuration refused. */
export class Trials {
  readonly #kube: Pick<KubeClient, 'send'>;
  readonly #install: string;
  readonly #answers = new Map<string, Promise<string | undefined>>();

  constructor(kube: Pick<KubeClient, 'send'>, install: string) {
    this.#kube = kube;
    this.#install = install;
  }

  /** Each question is asked once. Rejects if the API server gives no verdict. */
  objectionTo(webhook: Webhook, decoration: Partial<Decoration> = {}): Promise<string | undefined> {
    const key = canonicalJson([{ ...webhook, clientConfig: undefined }, decoration]);
    let answer = this.#answers.get(key);
    if (!answer) {
      if (this.#answers.size >= MAX_KEPT) this.#answers.clear();
      this.#answers.set(key, (answer = this.#ask(webhook, decoration)));
      answer.catch(() => this.#answers.delete(key));
    }
    return answer;
  }

  async #ask(webhook: Webhook, decoration: Partial<Decoration>): Promise<string | undefined> {
    const { webhookLabels: labels, webhookAnnotations: annotations } = decoration;
    const metadata = { generateName: `${this.#install}-trial-`, labels, annotations };
    const webhooks = [{ ...webhook, reinvocationPolicy: undefined }];
    const body = { apiVersion: API_VERSION, kind: 'ValidatingWebhookConfiguration', metadata, webhooks };
    const path = `/apis/${API_VERSION}/validatingwebhookconfigurations?dryRun=All`;
    try {
      await this.#kube.send({ method: 'POST', path, body });
      return undefined;
    } catch (error) {
      if (!hasStatus(error, 400, 413, 422)) throw error;
      return error.message.replace(/^.*? is invalid: /, '');
    }
  }
}
