"""Workers in this process that share nothing, as executors do, for tests that need no Spark."""

from dqmill.match.workers import Workers


def copied(value):
    from dqmill.match.spark.parcels import Address, Parcel, rows_of, unpack

    [opener] = unpack(rows_of(Parcel(value).rows(Address(0)))).values()
    return opener()


class Apart(Workers):
    width = 5

    def run(self, step, *given, **named):
        step, given, named = copied((step, given, named))
        result = step(*given, **named)
        return tuple(map(copied, result)) if type(result) is tuple else copied(result)

    def each(self, step, parts):
        return [copied(copied(step)(copied(part))) for part in parts]

    def regroup(self, step, parts):
        return list(map(list, zip(*self.each(step, parts), strict=True)))
