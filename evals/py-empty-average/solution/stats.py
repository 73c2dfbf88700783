def average(values):
    if not values:
        return None
    return sum(values) / len(values)


def spread(values):
    return max(values) - min(values)
