"""Runs each query under the least of a series of memory limits that it fits in, so that whatever can spill does."""

from client import Client, QueryError

KILOBYTES = [round(500 * 1.25**step) for step in range(16)] + [256 * 1024]


class Cramped(Client):
    def __init__(self, nginx):
        locations = "".join(
            f"location /{size}k/ {{ solrstream /_solr/; solrstream_max_memory {size}k; }}" for size in KILOBYTES
        )
        server = nginx(f"""
            upstream solr {{ server @SOLR@; solrstream_balancer; keepalive 16; }}
            server {{
                listen 127.0.0.1:@PORT@;
                solrstream_collections *;
                {locations}
                location /_solr/ {{ internal; proxy_pass http://solr/solr/; }}
            }}""")
        super().__init__(server.url)

    def query(self, *args, **params):
        for size in KILOBYTES:
            reply = Client(f"http://{self.address}/{size}k").query(*args, **params)
            try:
                reply.tuples()
            except QueryError as error:
                if "solrstream_max_memory" in str(error):
                    continue
            break
        return reply
