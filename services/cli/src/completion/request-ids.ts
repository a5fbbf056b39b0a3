import { RequestInspector } from '@reeve/requests';
import type { Command } from 'commander';
import { withInstallation } from '../cluster-options.ts';
import type { RequestFlags } from '../requests/command.ts';

/** A cluster that does not answer must not hold the user's prompt. */
const PATIENCE_MS = 5_000;

/** An id needs no namespace, so all are offered unless `-n` is given. */
export async function requestIds(command: Command): Promise<string[]> {
  const { namespace } = command.opts<RequestFlags>();
  setTimeout(() => process.exit(1), PATIENCE_MS).unref();
  const requests = await withInstallation(command, async (installation) =>
    new RequestInspector(await installation.connect('reader')).list(),
  );
  return requests.filter((each) => !namespace || each.namespace === namespace).map(({ id }) => id);
}
