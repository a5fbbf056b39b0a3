export { formatYaml, parseYaml, parseYamlDocuments, YamlError } from './yaml.ts';
