connection_string: InstrumentationKey=k;IngestionEndpoint=https://azure.test/
