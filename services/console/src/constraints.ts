import { AnswerError, AnswersClient, sendingTo } from '@reeve/answers';
import { credentialHeaders, Refusal, type User } from '@reeve/callers';
import { parseEndpoint, type InstallNames } from '@reeve/install';
import { memberAt } from '@reeve/json';
import type { Identity, KubeClient } from '@reeve/kube';
import type { ConstraintsView } from './protocol.ts';

export type ConstraintsSource = (user: User, namespace: string | undefined) => Promise<ConstraintsView>;

/** Asks the constraints service on a user's behalf, so that its privacy boundary decides what the page gets. */
export function constraintsSource(
  kube: KubeClient,
  names: InstallNames,
  identity: () => Promise<Identity>,
): ConstraintsSource {
  async function origin(): Promise<string> {
    const { namespace, endpoints: name } = names;
    const text = memberAt(
      await kube.get({ apiVersion: 'v1', kind: 'ConfigMap', namespace, name }),
      'data',
      'constraints',
    );
    if (typeof text !== 'string') throw new Refusal(404, 'the constraints service is switched off');
    const endpoint = parseEndpoint('constraints', text);
    // Whoever can edit the ConfigMap must not get the console's token sent to a Service of their choosing.
    return 'url' in endpoint ? endpoint.url : `http://${names.install}-constraints.${namespace}.svc:${endpoint.port}`;
  }
  return async (user, namespace) => {
    const client = new AnswersClient(sendingTo(origin, async () => credentialHeaders(await identity(), user)));
    try {
      if (!namespace) return { namespaces: (await client.status()).namespaceSummaries };
      const [{ constraints, detailLevel }, { denials }] = await Promise.all([
        client.query({ namespace }),
        client.denials(namespace),
      ]);
      return { constraints, detailLevel, denials };
    } catch (error) {
      // A 401 is about the console's own token, and must not sign the user out.
      if (error instanceof AnswerError && (error.status === 400 || error.status === 403 || error.status === 429))
        throw new Refusal(error.status, error.message);
      throw error;
    }
  };
}
