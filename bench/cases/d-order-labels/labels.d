module labels;

private char[] digits(char[] buffer, uint value)
{
    foreach_reverse (ref c; buffer)
    {
        c = cast(char)('0' + value % 10);
        value /= 10;
    }
    return buffer;
}

private const(char)[] serial(uint order)
{
    char[6] buffer;
    return digits(buffer[], order);
}

uint checkDigit(uint order)
{
    auto text = serial(order);
    uint sum = 0;
    for (size_t i = 0; i < text.length; i++)
        sum += (text.ptr[i] - '0') * (i % 2 ? 3 : 1);
    return (10 - sum % 10) % 10;
}
