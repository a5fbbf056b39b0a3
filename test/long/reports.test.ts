import { testOnStack } from '../harness/test-on-stack.ts';
import { testManyReports } from '../scenarios/many-reports.ts';

testManyReports(testOnStack({ args: ['--empty', '--workers', '1', '--replicas', '2'] }), 1_000);
