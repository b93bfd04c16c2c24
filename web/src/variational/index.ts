export {
  type Guide,
  type Variational,
  type VariationalMode,
  type VariationalOptions,
  type VariationalProgress,
  variational,
} from './variational.js';
