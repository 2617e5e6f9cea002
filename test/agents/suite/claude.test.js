import { describeSuite } from './suite.js';

describeSuite('claude');
