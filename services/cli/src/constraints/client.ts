import type { Installation } from '@reeve/access';
import { AnswersClient, sendingTo } from '@reeve/answers';
import { credentialHeaders } from '@reeve/callers';

/** The service is looked for at the first question, and again at the next if it was not found. */
export function clientOf(installation: Installation): AnswersClient {
  let origin: Promise<string> | undefined;
  const reach = (): Promise<string> =>
    (origin ??= installation.reach('constraints').catch((error: unknown) => {
      origin = undefined;
      throw error;
    }));
  return new AnswersClient(sendingTo(reach, async () => credentialHeaders(await installation.identity())));
}
