import { RequestInspector } from '@reeve/requests';
import type { Command } from 'commander';
import { withInstallation } from '../cluster-options.ts';
import type { RequestFlags } from '../requests/command.ts';

/** An id needs no namespace, so all are offered unless `-n` is given. */
export async function requestIds(command: Command): Promise<string[]> {
  const { namespace } = command.opts<RequestFlags>();
  const requests = await withInstallation(command, async (installation) =>
    new RequestInspector(await installation.connect('reader')).list(),
  );
  return requests.filter((each) => !namespace || each.namespace === namespace).map(({ id }) => id);
}
