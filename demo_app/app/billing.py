"""The subscription and its invoices."""

from . import sample_data
from .web import ApiError, Json, Request

# A year costs ten months.
MONTHS_CHARGED = {"monthly": 1, "yearly": 10}


class Billing:
    def __init__(self) -> None:
        self._cycle = "monthly"
        self._cancelled = False

    def subscription(self, request: Request) -> Json:
        seats: Json = {"item": "Seats", "quantity": sample_data.SEATS, "price": sample_data.SEAT_PRICE}
        lines = [self._charge(line) for line in [seats, *sample_data.ADD_ONS]]
        total = sum(line["amount"] for line in lines)
        return {"plan": "Growth", "cycle": self._cycle, "cancelled": self._cancelled, "lines": lines, "total": total}

    def cancel(self, request: Request) -> Json:
        self._cancelled = True
        return self.subscription(request)

    def resume(self, request: Request) -> Json:
        self._cancelled = False
        return self.subscription(request)

    def change_cycle(self, request: Request) -> Json:
        cycle = request.text_field("cycle")
        if cycle not in MONTHS_CHARGED:
            raise ApiError(422, "Billing is monthly or yearly.")
        self._cycle = cycle
        return self.subscription(request)

    def invoices(self, request: Request) -> Json:
        invoices = sorted(sample_data.INVOICES, key=lambda invoice: invoice["date"], reverse=True)
        paid = sum(invoice["amount"] for invoice in invoices if invoice["status"] == "paid")
        return {"invoices": invoices, "paid": paid}

    def _charge(self, line: Json) -> Json:
        price = line["price"] * MONTHS_CHARGED[self._cycle]
        return {**line, "price": price, "amount": price * line["quantity"]}
