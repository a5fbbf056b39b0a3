import { clusterSettings, joinCluster } from '@reeve/machines';
import type { Service } from '@reeve/runtime';

const settings = { ...clusterSettings };

export const service: Service<typeof settings> = {
  name: 'cleanup',
  settings,
  start(config, runtime) {
    const { names, elect } = joinCluster(config, runtime);
    let leading = false;
    runtime.metrics.gauge('cleanup_leading', 'Whether this replica of cleanup is the leader', [], (gauge) =>
      gauge.set(Number(leading)),
    );
    elect(names.leases.cleanup, (term) => {
      leading = true;
      term.onEnd(() => (leading = false));
    });
    return Promise.resolve();
  },
};
